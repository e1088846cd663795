package tmx

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/orrery/orrery/space"
)

// The kinds of layer.
const (
	TileLayer   = "tiles"
	ObjectLayer = "objects"
	ImageLayer  = "image"
	GroupLayer  = "group"
)

// layerKinds maps an XML tag or a JSON type to a kind of layer.
var layerKinds = map[string]string{
	"layer":       TileLayer,
	"tilelayer":   TileLayer,
	"objectgroup": ObjectLayer,
	"imagelayer":  ImageLayer,
	"group":       GroupLayer,
}

// Layer is a layer or a group. Its offset, visibility, opacity, tint and parallax include those of
// its groups.
type Layer struct {
	Path       string // The names of the layer's groups and of the layer itself, joined by /.
	Name       string
	Class      string
	Kind       string
	Offset     space.Vec
	Visible    bool
	Properties Properties
	Objects    []*Object

	group    *Layer
	blocks   []*block // The blocks are sorted by row, and then by column.
	opacity  float64
	tint     colour
	parallax space.Vec
	mode     string
	byIndex  bool // The objects are drawn in the file's order, and not from the top down.

	picture          picture
	repeatX, repeatY bool
}

// layers adds the layers of a map or a group.
func (f *file) layers(m *Map, parent *node, group *Layer) {
	nodes := parent.kids
	if parent.kind == jsonObject {
		nodes = parent.get("layers").children()
	}
	for _, n := range nodes {
		kind := layerKinds[n.name]
		if n.kind == jsonObject {
			kind = layerKinds[n.str("type")]
			if kind == "" && cmp.Or(n.get("data"), n.get("chunks"), n.get("objects"),
				n.get("layers")) != nil {
				f.layer = nil
				f.fail(n, "layer %q has the unknown type %q", n.str("name"), n.str("type"))
			}
		}
		if kind != "" && f.countCopies(n, len(group.Path)) {
			f.readLayer(m, n, &Layer{
				Path:  n.str("name"),
				Name:  n.str("name"),
				Class: n.str("class"),
				Kind:  kind,
				group: group,
			})
		}
	}
}

func (f *file) readLayer(m *Map, n *node, l *Layer) {
	if l.group.Kind == GroupLayer {
		l.Path = l.group.Path + "/" + l.Path
	}
	f.layer = l
	m.Layers = append(m.Layers, l)
	l.Offset = l.group.Offset.Add(f.vec(n, "offsetx", "offsety", space.Vec{}))
	l.Visible = f.flag(n, "visible", true) && l.group.Visible
	l.Properties = f.withDefaults(n, f.classes[classKey{l.Class, asLayer}], f.properties(n))
	l.opacity = l.group.opacity * min(max(f.number(n, "opacity", 1), 0), 1)
	l.tint = l.group.tint.times(parseColour(n.str("tintcolor")))
	l.parallax = times(l.group.parallax, f.vec(n, "parallaxx", "parallaxy", space.Vec{X: 1, Y: 1}))
	l.mode = cmp.Or(n.str("mode"), l.group.mode)

	switch l.Kind {
	case TileLayer:
		l.blocks = f.cells(m, n)
	case ObjectLayer:
		l.Objects = f.objects(n, m.Tilesets, l.Offset)
		l.byIndex = n.str("draworder") == "index"
	case ImageLayer:
		l.picture = f.picture(n)
		l.repeatX = f.flag(n, "repeatx", false)
		l.repeatY = f.flag(n, "repeaty", false)
		// Tiled before 0.15 wrote the offset as x and y.
		if n.get("offsetx") == nil && n.get("offsety") == nil {
			l.Offset = l.Offset.Add(f.vec(n, "x", "y", space.Vec{}))
		}
	case GroupLayer:
		f.layers(m, n, l)
	}
}

// colour is red, green, blue and alpha.
type colour [4]int

var white = colour{255, 255, 255, 255}

// parseColour reads #RRGGBB or #AARRGGBB, with or without the #. Anything else is white.
func parseColour(text string) colour {
	text = strings.TrimPrefix(text, "#")
	if len(text) == 6 {
		text = "ff" + text
	}
	argb, err := strconv.ParseUint(text, 16, 32)
	if err != nil || len(text) != 8 {
		return white
	}
	return colour{int(argb >> 16 & 255), int(argb >> 8 & 255), int(argb & 255), int(argb >> 24)}
}

func (c colour) times(d colour) colour {
	for i := range c {
		c[i] = (c[i]*d[i] + 127) / 255
	}
	return c
}
