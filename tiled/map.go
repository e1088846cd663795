// Package tiled reads maps from the Tiled editor, in XML or JSON. A map gives a world its walls,
// and the positions and properties of the things to spawn.
//
// Read maps when the program starts. A map is not part of a world's state, and all worlds may share
// one.
package tiled

import (
	"io/fs"
	"iter"

	"github.com/orrery/orrery/internal/assets/tmx"
	"github.com/orrery/orrery/space"
)

// Map is a map with its tilesets and templates.
type Map struct {
	// Orientation is orthogonal, isometric, staggered, hexagonal or oblique. Walls and objects are
	// supported only on orthogonal maps.
	Orientation string
	// Cell is the size of a cell in pixels.
	Cell space.Vec
	// Min and Max are the map's corners in pixels. For an infinite map they are the corners of what
	// its cells cover. They are zero unless the map is orthogonal.
	Min, Max space.Vec
	// Properties are the custom properties of the map itself.
	Properties Properties

	source *tmx.Map
}

// Load reads a map, and the tilesets and templates that it names, which must be in fsys too. It
// opens no image. Its error names the file, the line and the cause.
//
// The default properties of classes come from the .tiled-project file in the map's folder, or from
// the nearest one above it in fsys.
func Load(fsys fs.FS, name string) (*Map, error) {
	project, err := tmx.FindProject(fsys, name)
	if err != nil {
		return nil, err
	}
	return LoadInProject(fsys, project, name)
}

// LoadInProject is like [Load], but names the project file. Use it if that file is elsewhere in
// fsys, or is one of several. If project is empty, no project file is read.
func LoadInProject(fsys fs.FS, project, name string) (*Map, error) {
	source, err := tmx.LoadInProject(fsys, project, name)
	if err != nil {
		return nil, err
	}
	m := &Map{
		Orientation: source.Orientation,
		Cell:        source.Cell,
		Properties:  source.Properties,
		source:      source,
	}
	if m.Orientation == tmx.Orthogonal {
		m.Min, m.Max = source.Extent()
	}
	return m, nil
}

// Walls builds the walls for a kind of world. These things are walls, even if they are hidden:
//   - The collision shapes of tiles, both in cells and on tile objects.
//   - Cells and objects whose property "solid" is true. If they have no such property, they
//     inherit it from their tile, layer or groups, whichever is nearest.
//   - Objects of class "wall".
//
// Each argument names a layer, a class or a bool property, as in Walls("Collision"). Whatever has
// that name, class or property is solid too, unless its own property "solid" is false.
//
// Walls fails if the map is not orthogonal, if an argument matches nothing in it, or if it has a
// shape that cannot be a wall.
func (m *Map) Walls(solid ...string) (*space.Map, error) {
	walls, _, err := m.source.Walls(solid...)
	return walls, err
}

// Tile is a cell that is not empty.
type Tile struct {
	Layer   string // The names of the layer's groups and of the layer itself, joined by /.
	X, Y    int    // The position in cells.
	Tileset string // The tileset's name.
	ID      int    // The tile's id within its tileset.
	// Some of "dhv", for the diagonal, horizontal and vertical flips, which apply in that order.
	Flip       string
	Class      string
	Properties Properties
}

// Tiles yields every cell that has a tile, from the bottom layer up, in the same order each time.
func (m *Map) Tiles() iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for _, layer := range m.source.Layers {
			for cell := range layer.Cells() {
				t := m.source.Tilesets.Tile(cell.GID)
				tile := Tile{
					Layer:      layer.Path,
					X:          cell.X,
					Y:          cell.Y,
					Tileset:    t.Set.Name,
					ID:         t.ID,
					Flip:       t.Flip(),
					Class:      t.Class(),
					Properties: t.Properties(),
				}
				if !yield(tile) {
					return
				}
			}
		}
	}
}
