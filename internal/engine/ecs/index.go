package ecs

import (
	"slices"
	"unsafe"
)

// Index finds the entities whose component gives a certain key. It catches up with changes when it is asked.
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
	x.refile(x.watch.Take())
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

// Slots returns the slots under key as of the last Find or Settle, in no order. The caller only reads it.
func (x *Index[K]) Slots(key K) []Slot { return x.buckets.Of(key) }

// Settle ends the index's tick.
func (x *Index[K]) Settle() {
	if !x.watch.Unchanged() {
		x.refile(x.watch.Settle())
	}
}

func (x *Index[K]) refile(changed *Bitset) {
	for !changed.Empty() {
		x.refileUntilPanic(changed)
	}
}

// refileUntilPanic takes each slot out of changed as it comes to it. An entity whose key panics is left out of the index.
func (x *Index[K]) refileUntilPanic(changed *Bitset) {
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
			// A NaN equals no key, so it could be neither found nor unfiled.
			if key := x.keyOf(x.column.At(at)); key == key {
				x.buckets.Put(at, key)
				continue
			}
		}
		x.buckets.Remove(at)
	}
}
