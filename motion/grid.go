package motion

import (
	"iter"
	"math"

	"github.com/orrery/orrery/internal/engine/ecs"
)

const (
	// A cell of level 0 has the side smallestCell, and each level's cells are four times as wide as
	// those of the level below. The top level's are wider than the largest body on its longest
	// move.
	smallestCell = 64
	levels       = 15
	// lastCell is the outermost cell, which takes all that lies beyond it.
	lastCell = 1 << 30
)

// grid is a spatial index for areas of any size. Each area is in one cell: the one that holds its
// least corner, on the first level whose cells are as wide as the area. So moving costs the same
// for every size, and a large body does not slow the search for others.
type grid struct {
	cells ecs.Buckets[cell]
	count [levels]int // The number of areas on each level.
	used  int         // The levels from this one up have never held anything.
}

type cell struct{ level, x, y int32 }

func sideOf(level int) float64 { return float64(int64(smallestCell) << (2 * level)) }

// cellIndex returns the row or column of the cell that holds x. It clamps before it converts,
// because processors disagree about floats that do not fit an integer.
func cellIndex(x, side float64) int32 {
	return int32(clamp(math.Floor(x/side)+lastCell, 2*lastCell-2) - lastCell)
}

func (g *grid) put(slot ecs.Slot, a area) {
	level := 0
	size := a.max.Sub(a.min)
	for level < levels-1 && max(size.X, size.Y) > sideOf(level) {
		level++
	}
	if old, found := g.cells.Key(slot); found {
		g.count[old.level]--
	}
	g.count[level]++
	g.used = max(g.used, level+1)
	g.cells.Put(slot, cell{
		int32(level), cellIndex(a.min.X, sideOf(level)), cellIndex(a.min.Y, sideOf(level)),
	})
}

func (g *grid) has(slot ecs.Slot) bool {
	_, found := g.cells.Key(slot)
	return found
}

func (g *grid) remove(slot ecs.Slot) {
	if old, found := g.cells.Key(slot); found {
		g.count[old.level]--
		g.cells.Remove(slot)
	}
}

// near yields the cells that hold all the slots whose areas overlap a, and some others. They come
// once each and in no order. The caller must not change the slices, or the grid during the loop.
func (g *grid) near(a area) iter.Seq[[]ecs.Slot] {
	return func(yield func([]ecs.Slot) bool) {
		for level, count := range g.count[:g.used] {
			if count > 0 && !g.nearOnLevel(level, a, yield) {
				return
			}
		}
	}
}

// nearOnLevel is near for one level. It returns false as soon as yield does.
func (g *grid) nearOnLevel(level int, a area, yield func([]ecs.Slot) bool) bool {
	side := sideOf(level)
	x0 := cellIndex(a.min.X-side, side)
	y0 := cellIndex(a.min.Y-side, side)
	x1 := cellIndex(a.max.X, side)
	y1 := cellIndex(a.max.Y, side)
	if (int64(x1)-int64(x0)+1)*(int64(y1)-int64(y0)+1) > int64(9+g.cells.Len()) {
		// Fewer cells are occupied than are in range.
		for slots := range g.cells.All() {
			key, _ := g.cells.Key(slots[0])
			inRange := key.level == int32(level) && x0 <= key.x && key.x <= x1 && y0 <= key.y && key.y <= y1
			if inRange && !yield(slots) {
				return false
			}
		}
		return true
	}
	for y := y0; y <= y1; y++ {
		for x := x0; x <= x1; x++ {
			if slots := g.cells.Of(cell{int32(level), x, y}); slots != nil && !yield(slots) {
				return false
			}
		}
	}
	return true
}

// appendNear appends the slots of the cells that near yields.
func (g *grid) appendNear(dst []ecs.Slot, a area) []ecs.Slot {
	for cell := range g.near(a) {
		dst = append(dst, cell...)
	}
	return dst
}
