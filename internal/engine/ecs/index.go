package ecs

import (
	"slices"
	"unsafe"
)

// Index finds entities by a key that is computed from one of their components. It catches up with
// changes when it is queried.
type Index[K comparable] struct {
	column  *Column
	keyOf   func(value unsafe.Pointer) K
	watch   *Watch
	buckets Buckets[K]
}

// NewIndex indexes a column.
func NewIndex[K comparable](c *Column, keyOf func(value unsafe.Pointer) K) *Index[K] {
	return &Index[K]{column: c, keyOf: keyOf, watch: NewWatch(c)}
}

// Find returns the entities under key, in order of id, in a new slice.
func Find[E ~uint64, K comparable](x *Index[K], key K) []E {
	x.update(x.watch.Take())
	slots := x.buckets.Of(key)
	if len(slots) == 0 {
		return nil
	}
	found := make([]E, len(slots))
	for i, slot := range slots {
		found[i] = E(x.column.table.ids[slot])
	}
	slices.Sort(found)
	return found
}

// Slots returns the slots that had a key at the last Find or Settle, in no order. The caller must
// not change the slice.
func (x *Index[K]) Slots(key K) []Slot { return x.buckets.Of(key) }

// Settle brings the index up to date at the end of a tick.
func (x *Index[K]) Settle() {
	if !x.watch.Unchanged() {
		x.update(x.watch.Settle())
	}
}

func (x *Index[K]) update(changed *Bitset) {
	for !changed.Empty() {
		x.updateUntilPanic(changed)
	}
}

// updateUntilPanic reindexes the slots in changed, removing each from the set as it goes. If the
// key function panics, it leaves that entity out of the index and returns early.
func (x *Index[K]) updateUntilPanic(changed *Bitset) {
	var at Slot
	defer func() {
		if cause := recover(); cause != nil {
			x.buckets.Remove(at)
			x.column.table.KeyPanicked(x.column.table.ids[at], cause)
		}
	}()
	for at = range changed.All() {
		changed.Remove(at)
		if x.column.present.Has(at) {
			// A key that holds a NaN equals no key, so it could be neither found nor removed.
			if key := x.keyOf(x.column.At(at)); key == key {
				x.buckets.Put(at, key)
				continue
			}
		}
		x.buckets.Remove(at)
	}
}
