package tmx

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

const (
	blockShift = 4
	blockSide  = 1 << blockShift
)

// block is a square of a layer's cells. Only squares with a tile in them are kept.
type block struct {
	x, y  int // The position of its first cell.
	cells [blockSide * blockSide]GID
}

// Cell is a cell that has a tile.
type Cell struct {
	X, Y int
	GID  GID
}

// Cells yields the layer's cells that are not empty.
func (l *Layer) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for _, b := range l.blocks {
			for i, id := range &b.cells {
				if id != 0 && !yield(Cell{b.x + i%blockSide, b.y + i/blockSide, id}) {
					return
				}
			}
		}
	}
}

// patch is a rectangle of cells as the file has it: a whole layer, or a chunk.
type patch struct {
	*node               // The node whose text has the cells.
	x, y, width, height int
}

// cells reads the cells of a tile layer, and returns its blocks by row and then by column.
func (f *file) cells(m *Map, layer *node) []*block {
	// JSON states the encoding and the chunks on the layer, and XML states them on its <data>.
	format := layer
	if layer.kind == xmlElement {
		format = layer.get("data")
	}
	x := f.integer(layer, "x", 0)
	y := f.integer(layer, "y", 0)
	var patches []patch
	for _, n := range format.list("chunk", "chunks") {
		patches = append(patches, patch{
			node:   cmp.Or(n.get("data"), n),
			x:      x + f.integer(n, "x", 0),
			y:      y + f.integer(n, "y", 0),
			width:  f.integer(n, "width", 0),
			height: f.integer(n, "height", 0),
		})
	}
	data := layer.get("data")
	if data == nil && patches == nil && !m.Infinite && layer.kind == jsonObject {
		f.fail(layer, "it has no data")
	}
	if data != nil && patches == nil && (!m.Infinite || !blank(data.text)) {
		patches = append(patches, patch{
			node:   data,
			x:      x,
			y:      y,
			width:  f.integer(layer, "width", m.Width),
			height: f.integer(layer, "height", m.Height),
		})
	}

	encoding := f.choice(format, "encoding", "csv", "base64")
	compression := f.choice(format, "compression", "none", "gzip", "zlib", "zstd")
	blocks := map[[2]int]*block{}
	for _, p := range patches {
		if f.countCells(p) {
			f.store(blocks, m.Tilesets, p, f.decode(p, encoding, compression))
		}
	}
	return slices.SortedFunc(maps.Values(blocks), func(a, b *block) int {
		return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.x, b.x))
	})
}

// countCells counts a patch's cells against the limit before any is read, and reports whether
// reading may go on.
func (f *file) countCells(p patch) bool {
	switch {
	case p.width < 0 || p.height < 0:
		f.fail(p.node, "its size of %d x %d cells is negative", p.width, p.height)
	case p.height > 0 && p.width > (maxCells-f.declared)/p.height:
		f.fail(p.node,
			"its size of %d x %d cells is too large: the limit for all layers together is %d",
			p.width, p.height, maxCells)
	default:
		f.declared += p.width * p.height
	}
	return f.err == nil
}

// store copies a patch's tiles into the blocks that they lie in.
func (f *file) store(blocks map[[2]int]*block, sets Tilesets, p patch, ids []GID) {
	var b *block
	for row := 0; len(ids) > 0 && f.err == nil; row, ids = row+1, ids[p.width:] {
		for column, id := range ids[:p.width] {
			if id.withoutFlags() == 0 {
				continue
			}
			x, y := p.x+column, p.y+row
			if len(sets) == 0 || id.withoutFlags() < sets[0].First {
				f.fail(p.node, "the cell at %d,%d has tile %d, which is in no tileset", x, y,
					id.withoutFlags())
				return
			}
			key := [2]int{x &^ (blockSide - 1), y &^ (blockSide - 1)}
			if b == nil || b.x != key[0] || b.y != key[1] {
				b = blocks[key]
				if b == nil {
					b = &block{x: key[0], y: key[1]}
					blocks[key] = b
					f.stored += len(b.cells)
				}
				if f.stored > maxCells {
					f.fail(p.node,
						"the map's tiles lie in more than the limit of %d squares of 16 x 16 cells",
						maxCells/len(b.cells))
					return
				}
			}
			b.cells[(y-b.y)*blockSide+x-b.x] = id &^ turn120
		}
	}
}
