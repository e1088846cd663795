package tmx

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/orrery/orrery/space"
)

// pass is one attempt at building a map's walls. Each is slower than the one before, and is made
// only if that one failed.
type pass int

const (
	asDrawn      pass = iota
	untangling        // This pass cuts polygons that cross themselves into loops.
	findingFault      // This pass also checks each wall alone, to say which one is bad.
)

// Walls returns the map's walls, and how many there are. Whatever has one of the marks is solid
// too.
func (m *Map) Walls(marks ...string) (walls *space.Map, count int, err error) {
	if err := cmp.Or(m.RequireOrthogonal("walls"), m.checkMarks(marks)); err != nil {
		return nil, 0, err
	}
	for _, p := range []pass{asDrawn, untangling, findingFault} {
		b := wallBuilder{Map: m, given: marks, pass: p}
		if err := b.addLayers(); err != nil {
			return nil, 0, err
		}
		walls, err = space.NewMap(b.walls...)
		if err == nil {
			return walls, len(b.walls), nil
		}
	}
	return nil, 0, fmt.Errorf("%s: %w", m.File, err)
}

// wallBuilder collects the walls of a map.
type wallBuilder struct {
	*Map
	given  []string // The marks that make something solid.
	pass   pass
	walls  []space.Wall
	pieces int
}

func (b *wallBuilder) count(pieces int) error {
	b.pieces += pieces
	if b.pieces > maxPieces {
		return fmt.Errorf("the map's walls pass the limit of %d shapes and corners", maxPieces)
	}
	return nil
}

func (b *wallBuilder) add(wall space.Wall, pieces int) error {
	if err := b.count(pieces); err != nil {
		return err
	}
	if b.pass == findingFault {
		if _, err := space.NewMap(wall); err != nil {
			return errors.Unwrap(err)
		}
	}
	b.walls = append(b.walls, wall)
	return nil
}

func (b *wallBuilder) addLayers() error {
	solid := map[*Layer]bool{}
	for _, l := range b.Layers {
		var err error
		solid[l], err = l.marked().solid(b.given, solid[l.group])
		if err == nil {
			err = errors.Join(b.addCells(l, solid[l]), b.addObjects(l, solid[l]))
		}
		if err != nil {
			return fmt.Errorf("%s: layer %q: %w", b.File, l.Path, err)
		}
	}
	return nil
}

func (b *wallBuilder) addObjects(l *Layer, solidLayer bool) error {
	for _, o := range l.Objects {
		solid, err := o.marked().solid(b.given, solidLayer)
		if err == nil && (solid || o.Class == "wall") {
			err = b.addShape(o, shift(space.Vec{}))
		}
		if err == nil && o.Tile.Set != nil {
			err = b.addShapes(o.Tile, o.Tile.info().shapes, o.tileTransform().after(o.Tile.fit(o.size)))
		}
		if err != nil {
			return fmt.Errorf("object %d: %w", o.ID, err)
		}
	}
	return nil
}

func (b *wallBuilder) addShapes(t Tile, shapes []*Object, within affine) error {
	for _, shape := range shapes {
		if err := b.addShape(shape, within); err != nil {
			return fmt.Errorf("tile %d of %s: shape %d: %w", t.ID, t.Set.File, shape.ID, err)
		}
	}
	return nil
}

// footprint is the walls that a tile puts in each cell that has it.
type footprint struct {
	tile   Tile
	whole  bool      // The whole cell is solid.
	shapes []*Object // The collision shapes, except those that cover exactly the whole cell.
	fit    affine
}

func (b *wallBuilder) footprint(id GID, solidLayer bool) (*footprint, error) {
	t := b.Tilesets.Tile(id)
	whole, err := t.info().marked().solid(b.given, solidLayer)
	if err != nil {
		return nil, fmt.Errorf("tile %d of %s: %w", t.ID, t.Set.File, err)
	}
	p := &footprint{tile: t, whole: whole, fit: t.fit(t.sizeIn(b.Cell))}
	cell := box{space.Vec{Y: -b.Cell.Y}, space.Vec{X: b.Cell.X}, true}
	for _, shape := range t.info().shapes {
		to := p.fit.after(shape.transform())
		if shape.Shape == rectangle && to.alongAxes() && boxOf(shape.corners(to)) == cell {
			p.whole = true
		} else {
			p.shapes = append(p.shapes, shape)
		}
	}
	return p, nil
}

func (b *wallBuilder) addCells(l *Layer, solidLayer bool) error {
	footprints := map[GID]*footprint{}
	for _, square := range l.blocks {
		var whole [blockSide]uint16
		for i, id := range &square.cells {
			if id == 0 {
				continue
			}
			x, y := square.x+i%blockSide, square.y+i/blockSide
			var err error
			p := footprints[id]
			if p == nil {
				p, err = b.footprint(id, solidLayer)
				if len(footprints) < maxSprites {
					footprints[id] = p
				}
			}
			if err == nil && p.shapes != nil {
				err = b.addShapes(p.tile, p.shapes, shift(b.corner(x, y+1).Add(l.Offset)).after(p.fit))
			}
			if err != nil {
				return fmt.Errorf("cell %d,%d: %w", x, y, err)
			}
			if p.whole {
				whole[i/blockSide] |= 1 << (i % blockSide)
			}
		}
		if err := b.addMerged(l, square, whole); err != nil {
			return err
		}
	}
	return nil
}

// addMerged covers a block's solid cells, given as one bit each, with few rectangles. Each
// rectangle takes a run in one row, and the rows below that have the same run. None reaches beyond
// its block, because long walls would coarsen the grid that finds them, and moving would then cost
// more on a large map than on a small one.
func (b *wallBuilder) addMerged(l *Layer, square *block, rows [blockSide]uint16) error {
	for top := range rows {
		for rows[top] != 0 {
			left := bits.TrailingZeros16(rows[top])
			width := bits.TrailingZeros16(^(rows[top] >> left))
			run, bottom := uint16((1<<width-1)<<left), top
			for ; bottom < blockSide && rows[bottom]&run == run; bottom++ {
				rows[bottom] &^= run
			}
			x, y := square.x+left, square.y+top
			at := b.corner(x, y).Add(l.Offset)
			size := b.corner(width, bottom-top)
			if err := b.add(space.Rect(at.X, at.Y, size.X, size.Y), 1); err != nil {
				return fmt.Errorf("cell %d,%d: %w", x, y, err)
			}
		}
	}
	return nil
}
