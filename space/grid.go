package space

import "iter"

// minCell keeps a map of tiny walls from having cells that are much smaller than a body.
const minCell = 32

// grid finds the pieces near a place. Its square cells are hashed into buckets, so that empty space
// costs nothing. It only saves time: a search finds what a scan of all the pieces would, though in
// another order.
type grid struct {
	pieces []piece
	extent bounds  // The bounds of all the pieces.
	cell   float64 // The side of a cell, which is a power of two.
	// Bucket i is entries[starts[i]:starts[i+1]]. The number of buckets is a power of two.
	starts  []int32
	entries []int32 // Indexes into pieces, one for each cell that a piece's bounds touch.
}

// block is a rectangle of cells, its last row and column included.
type block struct{ x0, y0, x1, y1 int64 }

func (b block) cells() int64 { return (b.x1 - b.x0 + 1) * (b.y1 - b.y0 + 1) }

// newGrid indexes some pieces. There must be at least one.
func newGrid(pieces []piece) grid {
	g := grid{pieces: pieces, extent: pieces[0].bounds(), cell: minCell}
	for i := range pieces {
		g.extent = g.extent.union(pieces[i].bounds())
	}
	for g.tooFine() {
		g.cell *= 2
	}
	buckets := 1
	for buckets < 2*len(pieces) {
		buckets *= 2
	}

	// A counting sort: find where each bucket ends, then fill it backwards to its start.
	g.starts = make([]int32, buckets+1)
	g.eachEntry(func(bucket int64, _ int) { g.starts[bucket]++ })
	for i := range buckets {
		g.starts[i+1] += g.starts[i]
	}
	g.entries = make([]int32, g.starts[buckets])
	g.eachEntry(func(bucket int64, id int) {
		g.starts[bucket]--
		g.entries[g.starts[bucket]] = int32(id)
	})
	return g
}

// tooFine reports whether the average piece lies in more than three cells. This bounds the grid's
// memory.
func (g *grid) tooFine() bool {
	room := 3 * int64(len(g.pieces))
	for i := range g.pieces {
		room -= g.block(g.pieces[i].bounds()).cells()
		if room < 0 {
			return true
		}
	}
	return false
}

// eachEntry calls put for each cell that each piece touches.
func (g *grid) eachEntry(put func(bucket int64, id int)) {
	for id := range g.pieces {
		b := g.block(g.pieces[id].bounds())
		for y := b.y0; y <= b.y1; y++ {
			for x := b.x0; x <= b.x1; x++ {
				put(g.bucket(x, y), id)
			}
		}
	}
}

// bucket hashes a cell. It keeps the cells of a row together, for the sake of the processor's
// cache.
func (g *grid) bucket(x, y int64) int64 { return (x + y*0x9e3779b1) & int64(len(g.starts)-2) }

func (g *grid) block(b bounds) block {
	lo, hi := g.extent.min, g.extent.max
	return block{
		g.index(b.min.X, lo.X, hi.X), g.index(b.min.Y, lo.Y, hi.Y),
		g.index(b.max.X, lo.X, hi.X), g.index(b.max.Y, lo.Y, hi.Y),
	}
}

// index returns the row or column that holds x. It clamps before it converts, because processors
// disagree about floats that do not fit an integer.
func (g *grid) index(x, lo, hi float64) int64 {
	if !(x > lo) {
		return 0
	}
	if x > hi {
		x = hi
	}
	return int64((x - lo) / g.cell)
}

// near yields the index of every piece whose bounds overlap the area, some of them more than once.
func (g *grid) near(area bounds) iter.Seq[int] {
	return func(yield func(int) bool) { g.search(area, yield) }
}

func (g *grid) search(area bounds, yield func(int) bool) {
	b := g.block(area)
	if b.cells() > int64(len(g.pieces)) {
		for id := range g.pieces {
			if g.pieces[id].bounds().overlaps(area) && !yield(id) {
				return
			}
		}
		return
	}
	for y := b.y0; y <= b.y1; y++ {
		for x := b.x0; x <= b.x1; x++ {
			bucket := g.bucket(x, y)
			for _, id := range g.entries[g.starts[bucket]:g.starts[bucket+1]] {
				if g.pieces[id].bounds().overlaps(area) && !yield(int(id)) {
					return
				}
			}
		}
	}
}
