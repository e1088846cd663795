package tmx

import (
	"cmp"
	"strings"

	"github.com/orrery/orrery/space"
)

// Object is an object on a layer, or a collision shape of a tile. It includes what it inherits from
// its template, its tile and its class.
type Object struct {
	ID         int
	Name       string
	Class      string
	Shape      string // The shape is rectangle, or one of those in shapes.
	Text       string
	Rotation   float64 // The rotation in degrees, clockwise.
	Visible    bool
	Properties Properties
	Tile       Tile // Its Set is nil unless this is a tile object.

	at, size space.Vec // The position includes the layer's offset.
	points   []space.Vec
	opacity  float64
}

const (
	rectangle = "rectangle"
	ellipse   = "ellipse"
	capsule   = "capsule"
	point     = "point"
	polygon   = "polygon"
	polyline  = "polyline"
	text      = "text"
)

var shapes = []string{ellipse, capsule, point, polygon, polyline, text}

// objects reads the objects of a layer, and fills in what they inherit from their tiles and
// classes.
func (f *file) objects(layer *node, sets Tilesets, offset space.Vec) (objects []*Object) {
	for _, n := range layer.list("object", "objects") {
		o := f.object(n, sets)
		tile := o.Tile.info()
		if !f.countCopies(n, len(tile.stated)) {
			return nil
		}
		o.at = o.at.Add(offset)
		c := f.classes[classKey{o.Class, asObject}]
		if o.Class == "" {
			o.Class = tile.class
			c = cmp.Or(f.classes[classKey{o.Class, asObject}], f.classes[classKey{o.Class, asTile}])
		}
		o.Properties = f.withDefaults(n, c, overlay(tile.stated, o.Properties))
		if o.Tile.Set != nil {
			size := o.Tile.size()
			o.Shape, o.size = rectangle, space.Vec{
				X: cmp.Or(o.size.X, size.X),
				Y: cmp.Or(o.size.Y, size.Y),
			}
		}
		objects = append(objects, o)
	}
	return objects
}

// object reads a node on top of its template. Nothing is inherited from the tile yet, because an
// instance of a template may have another tile.
func (f *file) object(n *node, sets Tilesets) *Object {
	o := Object{Shape: rectangle, Visible: true, opacity: 1}
	id := f.integer(n, "id", 0)
	if source := n.str("template"); source != "" && f.err == nil {
		template, err := read(f.loader, f.resolve(source), "template", (*file).template)
		if err != nil {
			f.fail(n, "object %d: %w", id, err)
		} else if f.countCopies(n, len(template.Properties)+len(template.points)) {
			o = *template
		}
	}
	o.ID = id
	if name := n.get("name"); name != nil {
		o.Name = name.text
	}
	o.Class = cmp.Or(n.class(), o.Class)
	o.Properties = overlay(o.Properties, f.properties(n))
	o.at = f.vec(n, "x", "y", space.Vec{})
	o.size = f.vec(n, "width", "height", o.size)
	o.Rotation = f.number(n, "rotation", o.Rotation)
	o.opacity = f.number(n, "opacity", o.opacity)
	o.Visible = f.flag(n, "visible", o.Visible)
	if n.get("gid") != nil {
		gid := GID(f.integer(n, "gid", 0))
		o.Tile = sets.Tile(gid)
		if o.Tile.Set == nil && gid.withoutFlags() != 0 {
			f.fail(n, "object %d has tile %d, which is in no tileset", id, gid.withoutFlags())
		}
	}
	for _, shape := range shapes {
		stated := n.get(shape)
		switch {
		case stated == nil:
		case stated.kind != jsonBool || stated.text == "true":
			o.Shape = shape
			o.points = nil
			o.Text = ""
			f.shape(&o, stated)
		case o.Shape == shape:
			o.Shape = rectangle
		}
	}
	return &o
}

// shape reads the text or the points of an object, if its shape has any.
func (f *file) shape(o *Object, n *node) {
	switch {
	case o.Shape == text:
		o.Text = cmp.Or(n.str("text"), n.text)
	case o.Shape != polygon && o.Shape != polyline:
	case n.kind == jsonArray:
		for _, p := range n.kids {
			o.points = append(o.points, f.vec(p, "x", "y", space.Vec{}))
		}
	default:
		for pair := range strings.FieldsSeq(n.str("points")) {
			if !f.countNode(n.at, 0) {
				return
			}
			x, y, _ := strings.Cut(pair, ",")
			o.points = append(o.points, space.Vec{
				X: f.parseNumber(n, "a point's x", x),
				Y: f.parseNumber(n, "a point's y", y),
			})
		}
	}
}

func (f *file) template(n *node) *Object {
	var sets Tilesets
	if set := n.get("tileset"); set != nil {
		sets = f.tilesets([]*node{set})
	}
	object := n.get("object")
	if object == nil {
		f.fail(n, "the template has no object")
		return nil
	}
	return f.object(object, sets)
}
