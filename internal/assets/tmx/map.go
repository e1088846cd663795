// Package tmx reads the files of the Tiled editor, and makes walls and drawing data from them.
//
// XML and JSON are parsed into the same kind of tree, so that one reader interprets both. As in
// package space, no arithmetic can be fused, so a map has the same walls on every processor, bit
// for bit.
package tmx

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/orrery/orrery/space"
)

// Orthogonal is the only orientation whose cells and objects are given positions in pixels.
const Orthogonal = "orthogonal"

// Map is a map with its tilesets and templates resolved. It never changes.
type Map struct {
	File          string
	Orientation   string
	Infinite      bool
	Width, Height int       // The declared size in cells.
	Cell          space.Vec // The size of a cell in pixels.
	Properties    Properties
	Tilesets      Tilesets
	Layers        []*Layer // The layers from the bottom up. A group comes before what it holds.

	background, renderOrder string
	parallaxOrigin          space.Vec
}

// Load reads a map and the files that it names, with no project.
func Load(fsys fs.FS, name string) (*Map, error) { return LoadInProject(fsys, "", name) }

// LoadInProject is like Load, but applies the defaults of a project's classes, unless projectFile
// is empty.
func LoadInProject(fsys fs.FS, projectFile, name string) (*Map, error) {
	l := newLoader(fsys)
	defer l.close()
	if projectFile != "" {
		p, err := read(l, slashed(projectFile), "project", (*file).readProject)
		if err != nil {
			return nil, err
		}
		l.project = *p
	}
	return read(l, slashed(name), "map", (*file).readMap)
}

func (f *file) readMap(n *node) *Map {
	m := &Map{
		File: f.path,
		Orientation: f.choice(n, "orientation", Orthogonal, "isometric", "staggered", "hexagonal",
			"oblique"),
		Infinite:       f.flag(n, "infinite", false),
		Width:          f.integer(n, "width", 0),
		Height:         f.integer(n, "height", 0),
		Cell:           f.vec(n, "tilewidth", "tileheight", space.Vec{}),
		Properties:     f.withDefaults(n, f.classes[classKey{n.str("class"), asMap}], f.properties(n)),
		background:     n.str("backgroundcolor"),
		renderOrder:    cmp.Or(n.str("renderorder"), "right-down"),
		parallaxOrigin: f.vec(n, "parallaxoriginx", "parallaxoriginy", space.Vec{}),
	}
	if m.Cell.X <= 0 || m.Cell.Y <= 0 {
		f.fail(n, "the map's tilewidth and tileheight are %g and %g; both must be above 0", m.Cell.X,
			m.Cell.Y)
	}
	m.Tilesets = f.tilesets(n.list("tileset", "tilesets"))
	f.layers(m, n, &Layer{Visible: true, opacity: 1, parallax: space.Vec{X: 1, Y: 1}, tint: white})
	return m
}

// RequireOrthogonal returns an error unless the map is orthogonal. what names the feature that
// needs this, for the message.
func (m *Map) RequireOrthogonal(what string) error {
	if m.Orientation != Orthogonal {
		return fmt.Errorf("%s: the map is %s, and %s are supported only on orthogonal maps", m.File,
			m.Orientation, what)
	}
	return nil
}

// Extent returns the corners of the map in pixels: its declared size, or if it is infinite, what
// its cells cover.
func (m *Map) Extent() (lo, hi space.Vec) {
	if !m.Infinite {
		return space.Vec{}, m.corner(m.Width, m.Height)
	}
	var b box
	for _, l := range m.Layers {
		for c := range l.Cells() {
			b.add(m.corner(c.X, c.Y).Add(l.Offset), space.Vec{})
			b.add(m.corner(c.X+1, c.Y+1).Add(l.Offset), space.Vec{})
		}
	}
	return b.lo, b.hi
}

// corner returns the top-left of a cell.
func (m *Map) corner(x, y int) space.Vec {
	return times(m.Cell, space.Vec{X: float64(x), Y: float64(y)})
}

// Tilesets is the tilesets of a map or a template, in order of their first ids.
type Tilesets []Numbered

// Numbered is a tileset, and the id that its tile 0 has in the file that uses it.
type Numbered struct {
	First uint32
	*Tileset
}

// Tile returns the tile with a global id. Its Set is nil if there is none.
func (ts Tilesets) Tile(id GID) Tile {
	after, _ := slices.BinarySearchFunc(ts, id.withoutFlags()+1, func(t Numbered, id uint32) int {
		return cmp.Compare(t.First, id)
	})
	if after == 0 {
		return Tile{}
	}
	return Tile{ts[after-1].Tileset, int(id.withoutFlags() - ts[after-1].First), id & flipBits}
}
