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
	x, y  int // of its first cell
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
	*node               // whose text has the cells
	x, y, width, height int
}

func (f *file) cells(m *Map, layer *node) []*block {
	format := layer // JSON states the encoding and the chunks on the layer, and XML on its <data>
	if layer.kind == xmlElement {
		format = layer.get("data")
	}
	x, y := f.whole(layer, "x", 0), f.whole(layer, "y", 0)
	var patches []patch
	for _, n := range format.list("chunk", "chunks") {
		p := patch{cmp.Or(n.get("data"), n), x + f.whole(n, "x", 0), y + f.whole(n, "y", 0), 0, 0}
		p.width, p.height = f.whole(n, "width", 0), f.whole(n, "height", 0)
		patches = append(patches, p)
	}
	data := layer.get("data")
	if data == nil && patches == nil && !m.Infinite && layer.kind == jsonObject {
		f.fail(layer, "it has no data")
	}
	if data != nil && patches == nil && (!m.Infinite || !blank(data.text)) {
		patches = append(patches, patch{data, x, y, f.whole(layer, "width", m.Width), f.whole(layer, "height", m.Height)})
	}

	encoding := f.choice(format, "encoding", "csv", "base64")
	compression := f.choice(format, "compression", "none", "gzip", "zlib", "zstd")
	blocks := map[[2]int]*block{}
	for _, p := range patches {
		if f.declare(p) {
			f.store(blocks, m.Tilesets, p, f.decode(p, encoding, compression))
		}
	}
	return slices.SortedFunc(maps.Values(blocks), func(a, b *block) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.x, b.x)) })
}

// declare counts a patch's cells before any is read, and reports whether reading may go on.
func (f *file) declare(p patch) bool {
	switch {
	case p.width < 0 || p.height < 0:
		f.fail(p.node, "its size of %d x %d cells is negative", p.width, p.height)
	case p.height > 0 && p.width > (maxCells-f.declared)/p.height:
		f.fail(p.node, "its size of %d x %d cells is too large: the limit for all layers together is %d", p.width, p.height, maxCells)
	default:
		f.declared += p.width * p.height
	}
	return f.err == nil
}

func (f *file) store(blocks map[[2]int]*block, sets Tilesets, p patch, ids []GID) {
	var b *block
	for row := 0; len(ids) > 0 && f.err == nil; row, ids = row+1, ids[p.width:] {
		for column, id := range ids[:p.width] {
			if id.bare() == 0 {
				continue
			}
			x, y := p.x+column, p.y+row
			if len(sets) == 0 || id.bare() < sets[0].First {
				f.fail(p.node, "the cell at %d,%d has tile %d, which is in no tileset", x, y, id.bare())
				return
			}
			if key := [2]int{x &^ (blockSide - 1), y &^ (blockSide - 1)}; b == nil || b.x != key[0] || b.y != key[1] {
				b = blocks[key]
				if b == nil {
					b = &block{x: key[0], y: key[1]}
					blocks[key] = b
					f.stored += len(b.cells)
				}
				if f.stored > maxCells {
					f.fail(p.node, "the map's tiles lie in more than the limit of %d squares of 16 x 16 cells", maxCells/len(b.cells))
					return
				}
			}
			b.cells[(y-b.y)*blockSide+x-b.x] = id &^ turn120
		}
	}
}
