package ecs

import (
	"slices"
	"testing"
)

func TestFetchAheadNamesEachScatteredSlotOnceAndEarly(t *testing.T) {
	const group = 64 * PageSize
	scattered := []Slot{group + 1, group + 700, 2*group + 5, 3*group - 1}
	var set Bitset
	for _, slot := range append(scattered, 3, 100, 900) {
		set.Add(slot)
	}
	set.AddWord(70, 0xff) // A run of slots needs no prefetching.
	var fetched []Slot
	for page := range set.Pages {
		set.FetchAhead(page, func(slot Slot) {
			if slot.page() <= page {
				t.Errorf("slot %d was fetched at page %d", slot, page)
			}
			fetched = append(fetched, slot)
		})
	}
	if !slices.Equal(fetched, scattered) {
		t.Errorf("fetched %v, want %v", fetched, scattered)
	}
}
