package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// madeEdge is the farthest sector that has a home: the world's edge, and what is loaded ahead of someone there.
	madeEdge = 1<<30 + 16

	// maxSplit is the most made sectors that smaller sectors may add to a world.
	maxSplit = 1 << 24
)

// carryOver gives the sectors of a new size that overlap a made one, in order and each once. One that is only partly
// covered counts as made, since filling it again would double what is there.
func carryOver(made []tick.Sector, oldSize, newSize float64) ([]tick.Sector, error) {
	if oldSize != newSize {
		var count float64
		for _, s := range made {
			left, right := span(s.X, oldSize, newSize)
			top, bottom := span(s.Y, oldSize, newSize)
			count += float64((right - left + 1) * (bottom - top + 1))
		}
		if count > float64(len(made)+maxSplit) {
			return nil, fmt.Errorf("its %d made sectors of size %v would be %.0f of size %v, and at most %d may be added; use a larger SectorSize",
				len(made), oldSize, count, newSize, maxSplit)
		}
		old := made
		made = make([]tick.Sector, 0, int(count))
		for _, s := range old {
			left, right := span(s.X, oldSize, newSize)
			top, bottom := span(s.Y, oldSize, newSize)
			for x := left; x <= right; x++ {
				for y := top; y <= bottom; y++ {
					made = append(made, tick.Sector{X: int32(x), Y: int32(y)})
				}
			}
		}
	}
	slices.SortFunc(made, func(a, b tick.Sector) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	return slices.Compact(made), nil
}

// span gives the first and last new sector that an old one overlaps along one axis.
func span(at int32, oldSize, newSize float64) (first, last float64) {
	// Sizes such as 0.1 are not exact, so an overlap of a millionth is taken for a shared border.
	slack := min(oldSize/newSize, 1) / 1e6
	first = math.Floor(float64(at)*oldSize/newSize + slack)
	last = max(first, math.Ceil((float64(at)+1)*oldSize/newSize-slack)-1)
	return min(max(first, -madeEdge), madeEdge), min(max(last, -madeEdge), madeEdge)
}
