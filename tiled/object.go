package tiled

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/space"
)

// Object is an object on a map, including what it inherits from its template, its tile and its
// class. Positions are in the map's pixels.
type Object struct {
	ID         int         // A property of type object refers to an object by this id.
	Layer      string      // The layer's path, in the same form as [Tile.Layer].
	Name       string      // The name need not be unique.
	Class      string      // [Map.Objects] finds objects by their class.
	Min, Max   space.Vec   // The bounds, after offsets, alignment and rotation.
	Rotation   float64     // The rotation in degrees, clockwise.
	Points     []space.Vec // The points of a polygon or a polyline.
	Text       string      // The text of a text object.
	Properties Properties

	file string
}

// Objects returns the objects of the given classes, or all if none is given, hidden or not, in the
// order of the file. It fails if the map is not orthogonal.
func (m *Map) Objects(classes ...string) ([]Object, error) {
	if err := m.source.RequireOrthogonal("the places of objects"); err != nil {
		return nil, err
	}
	var objects []Object
	for _, layer := range m.source.Layers {
		for _, o := range layer.Objects {
			if len(classes) == 0 || slices.Contains(classes, o.Class) {
				lo, hi := o.Bounds()
				objects = append(objects, Object{
					ID:         o.ID,
					Layer:      layer.Path,
					Name:       o.Name,
					Class:      o.Class,
					Min:        lo,
					Max:        hi,
					Rotation:   o.Rotation,
					Points:     o.Points(),
					Text:       o.Text,
					Properties: o.Properties,
					file:       m.source.File,
				})
			}
		}
	}
	return objects, nil
}

// Centre returns the middle of the object's bounds: the place to spawn it.
func (o Object) Centre() space.Vec { return o.Min.Add(o.Max).Scale(0.5) }

// Size returns the width and height of the object's bounds.
func (o Object) Size() space.Vec { return o.Max.Sub(o.Min) }

// Decode is like [Properties.Decode], but its error says which object is at fault.
func (o Object) Decode(into any) error {
	if err := o.Properties.Decode(into); err != nil {
		return fmt.Errorf("%s: layer %q: object %d: %w", o.file, o.Layer, o.ID, err)
	}
	return nil
}
