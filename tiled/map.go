// Package tiled reads maps as the Tiled editor saves them, in XML or JSON, and gives a world its walls and the places
// and properties of what it spawns.
//
// Read maps when the program starts: a map is not state, and all worlds may share one.
package tiled

import (
	"io/fs"
	"iter"

	"github.com/orrery/orrery/internal/assets/tmx"
	"github.com/orrery/orrery/space"
)

// Map is a map with its tilesets and templates.
type Map struct {
	// Orientation is orthogonal, isometric, staggered, hexagonal or oblique. Only the first has walls and objects.
	Orientation string
	// Cell is the size of a cell in pixels.
	Cell space.Vec
	// Min and Max are the map's corners in pixels, or if it is infinite those of what its cells cover.
	// They are zero unless it is orthogonal.
	Min, Max space.Vec
	// Properties are the map's own.
	Properties Properties

	source *tmx.Map
}

// Load reads a map, and the tilesets and templates that it names, which must be in fsys too. It opens no image.
// Its error names the file, the line and the cause.
//
// The defaults of classes come from the .tiled-project file in the map's folder, or the nearest above it in fsys.
func Load(fsys fs.FS, name string) (*Map, error) {
	project, err := tmx.FindProject(fsys, name)
	if err != nil {
		return nil, err
	}
	return LoadInProject(fsys, project, name)
}

// LoadInProject is [Load] for a map whose project file is elsewhere in fsys, or is one of several. With an empty
// project it reads none.
func LoadInProject(fsys fs.FS, project, name string) (*Map, error) {
	source, err := tmx.LoadInProject(fsys, project, name)
	if err != nil {
		return nil, err
	}
	m := &Map{Orientation: source.Orientation, Cell: source.Cell, Properties: source.Properties, source: source}
	if m.Orientation == tmx.Orthogonal {
		m.Min, m.Max = source.Extent()
	}
	return m, nil
}

// Walls builds the walls for a world's kind. Hidden or not, they are:
//   - the collision shapes of tiles, in cells and on tile objects;
//   - cells and objects whose property solid is true: their own, or else the nearest of their tile, layer and groups;
//   - objects of class wall.
//
// Each of solid names a layer, a class or a bool property, as in Walls("Collision"). What has that name, class or
// property is solid too, unless its own property solid says otherwise.
//
// It fails if the map is not orthogonal, has nothing of such a name, or has a shape that cannot be a wall.
func (m *Map) Walls(solid ...string) (*space.Map, error) {
	walls, _, err := m.source.Walls(solid...)
	return walls, err
}

// Tile is a cell that is not empty.
type Tile struct {
	Layer      string // the names of its layer's groups and of the layer, joined by /
	X, Y       int    // in cells
	Tileset    string // its name
	ID         int    // within the tileset
	Flip       string // some of "dhv": diagonal, horizontal and vertical, which apply in that order
	Class      string
	Properties Properties
}

// Tiles yields every cell that has a tile, from the bottom layer up, in the same order each time.
func (m *Map) Tiles() iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for _, layer := range m.source.Layers {
			for cell := range layer.Cells() {
				t := m.source.Tilesets.Tile(cell.GID)
				if !yield(Tile{layer.Path, cell.X, cell.Y, t.Set.Name, t.ID, t.Flip(), t.Class(), t.Properties()}) {
					return
				}
			}
		}
	}
}
