package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// maxSectorCoordinate is the farthest sector that has a home. It is the world's edge, plus the
	// sectors that are loaded ahead of a player who stands there.
	maxSectorCoordinate = 1<<30 + 16

	// maxAddedSectors is the most generated sectors that a smaller sector size may add to a world.
	maxAddedSectors = 1 << 24
)

// resizeGenerated converts a list of generated sectors to a new sector size. The result is sorted
// and has no duplicates. A sector that is only partly covered counts as generated, since generating
// it again would double what is there.
func resizeGenerated(made []tick.Sector, oldSize, newSize float64) ([]tick.Sector, error) {
	if oldSize != newSize {
		var count float64
		for _, s := range made {
			left, right := span(s.X, oldSize, newSize)
			top, bottom := span(s.Y, oldSize, newSize)
			count += float64((right - left + 1) * (bottom - top + 1))
		}
		if count > float64(len(made)+maxAddedSectors) {
			return nil, fmt.Errorf("its %d made sectors of size %v would be %.0f of size %v, "+
				"and at most %d may be added; use a larger SectorSize",
				len(made), oldSize, count, newSize, maxAddedSectors)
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
	clamp := func(x float64) float64 { return min(max(x, -maxSectorCoordinate), maxSectorCoordinate) }
	return clamp(first), clamp(last)
}
