package ecs

import "iter"

// Buckets groups slots by key. A slot has at most one key, and moves to another in constant time.
// The order within a bucket depends on history, so anything shown to game code must be sorted by id
// first.
type Buckets[K comparable] struct {
	members map[K][]Slot
	entries []bucketEntry[K] // Where each slot is, indexed by slot.
	spare   [][]Slot         // Emptied buckets, which are reused to avoid allocating.
}

// maxSpare bounds both the number of spare buckets and the size of each.
const maxSpare = 64

// bucketEntry says which bucket a slot is in, and at which index.
type bucketEntry[K comparable] struct {
	key     K
	index   int32
	present bool
}

// Of returns the slots that have a key. The caller must not change the slice.
func (b *Buckets[K]) Of(key K) []Slot { return b.members[key] }

// Len counts the keys that have a slot.
func (b *Buckets[K]) Len() int { return len(b.members) }

// All yields every bucket, in no order.
func (b *Buckets[K]) All() iter.Seq[[]Slot] {
	return func(yield func([]Slot) bool) {
		for _, slots := range b.members {
			if !yield(slots) {
				return
			}
		}
	}
}

// Key returns a slot's key, if it has one.
func (b *Buckets[K]) Key(slot Slot) (key K, present bool) {
	if int(slot) >= len(b.entries) {
		return key, false
	}
	return b.entries[slot].key, b.entries[slot].present
}

// Around returns the other slots of a slot's bucket: those that come before it, and those after.
// The slot must have a key, and the caller must not change the slices.
func (b *Buckets[K]) Around(slot Slot) (before, after []Slot) {
	entry := &b.entries[slot]
	members := b.members[entry.key]
	return members[:entry.index], members[entry.index+1:]
}

// Put gives a slot a key, and reports whether that is a change.
func (b *Buckets[K]) Put(slot Slot, key K) bool {
	if old, present := b.Key(slot); present && old == key {
		return false
	}
	b.Remove(slot)
	if b.members == nil {
		b.members = map[K][]Slot{}
	}
	members := b.members[key]
	if last := len(b.spare) - 1; members == nil && last >= 0 {
		members = b.spare[last]
		b.spare = b.spare[:last]
	}
	members = append(members, slot)
	b.members[key] = members
	b.entries = Grown(b.entries, int(slot))
	b.entries[slot] = bucketEntry[K]{key, int32(len(members) - 1), true}
	return true
}

// Remove takes a slot out of its bucket, and reports whether it was in one.
func (b *Buckets[K]) Remove(slot Slot) bool {
	key, present := b.Key(slot)
	if !present {
		return false
	}
	members := b.members[key]
	index := b.entries[slot].index
	if last := len(members) - 1; last == 0 {
		delete(b.members, key)
		if len(b.spare) < maxSpare && cap(members) <= maxSpare {
			b.spare = append(b.spare, members[:0])
		}
	} else {
		members[index] = members[last]
		b.entries[members[last]].index = index
		b.members[key] = members[:last]
	}
	b.entries[slot] = bucketEntry[K]{}
	return true
}
