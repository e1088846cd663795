package inspect

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/world"
)

// Foremost picks up to limit items for an operator to see, and returns them oldest first. It picks
// the oldest item of each system and handler, then the second oldest, and so on, so that a flood
// from one does not hide the others. It reorders items.
func Foremost(items []world.QuarantineItem, limit int) []world.QuarantineItem {
	byAge := func(a, b world.QuarantineItem) int {
		return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(b.ID, a.ID)) // Ids count down.
	}
	slices.SortFunc(items, byAge)
	rankByID := map[int64]int{}
	countByCode := map[string]int{}
	for _, item := range items {
		rankByID[item.ID] = countByCode[item.Call.Code]
		countByCode[item.Call.Code]++
	}
	slices.SortStableFunc(items, func(a, b world.QuarantineItem) int {
		return cmp.Compare(rankByID[a.ID], rankByID[b.ID])
	})
	items = items[:min(len(items), limit)]
	slices.SortFunc(items, byAge)
	return items
}
