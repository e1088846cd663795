package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/assets/tmx"
)

type listedObject struct {
	Layer      string         `json:"layer"`
	ID         int            `json:"id"`
	Name       string         `json:"name"`
	Class      string         `json:"class"`
	Shape      string         `json:"shape"`
	Bounds     *[4]float64    `json:"bounds,omitempty"`
	Properties tmx.Properties `json:"properties"`
}

// listMap writes the map as JSON, with one tile or object on each line. It streams them, because a
// large map has millions.
func listMap(w io.Writer, m *tmx.Map) error {
	fmt.Fprintf(w, `{"orientation":%s,"tilewidth":%g,"tileheight":%g,`, quoted(m.Orientation),
		m.Cell.X, m.Cell.Y)
	unplaced := m.RequireOrthogonal("the bounds of objects")
	if unplaced != nil {
		fmt.Fprintf(w, `"note":%s,`, quoted(unplaced.Error()))
	}

	fmt.Fprint(w, `"tiles":[`)
	comma := ""
	names := map[*tmx.Tileset][]byte{}
	for _, set := range m.Tilesets {
		names[set.Tileset] = quoted(set.Name)
	}
	for _, layer := range m.Layers {
		path := quoted(layer.Path)
		for c := range layer.Cells() {
			t := m.Tilesets.Tile(c.GID)
			fmt.Fprintf(w, "%s\n"+`{"layer":%s,"x":%d,"y":%d,"tileset":%s,"id":%d,"flip":"%s"}`,
				comma, path, c.X, c.Y, names[t.Set], t.ID, t.Flip())
			comma = ","
		}
	}

	fmt.Fprint(w, "\n"+`],"objects":[`)
	comma = ""
	for _, layer := range m.Layers {
		for _, o := range layer.Objects {
			listed := listedObject{
				Layer:      layer.Path,
				ID:         o.ID,
				Name:       o.Name,
				Class:      o.Class,
				Shape:      o.Shape,
				Properties: o.Properties,
			}
			if listed.Properties == nil {
				listed.Properties = tmx.Properties{}
			}
			if lo, hi := o.Bounds(); unplaced == nil {
				listed.Bounds = &[4]float64{lo.X, lo.Y, hi.X, hi.Y}
			}
			line, err := json.Marshal(listed)
			if err != nil {
				return fmt.Errorf("%s: object %d: %w", m.File, o.ID, err)
			}
			fmt.Fprintf(w, "%s\n%s", comma, line)
			comma = ","
		}
	}
	fmt.Fprintln(w, "\n]}")
	return nil
}

func quoted(text string) []byte {
	q, _ := json.Marshal(text) // Marshalling a string cannot fail.
	return q
}
