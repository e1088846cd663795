package ecs

import "iter"

// Buckets files each slot under at most one key, with constant-time moves. The order within a bucket depends on
// history, so whoever shows it to game code sorts by id first.
type Buckets[K comparable] struct {
	members map[K][]Slot
	places  []filing[K] // by slot
	spare   [][]Slot    // emptied buckets, kept so that entering an empty one seldom allocates
}

// maxSpare bounds both the number of spare buckets and the size of each.
const maxSpare = 64

type filing[K comparable] struct {
	key   K
	index int32
	filed bool
}

// Of returns the slots under key. The caller only reads it.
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

// Key returns what slot is filed under.
func (b *Buckets[K]) Key(slot Slot) (key K, filed bool) {
	if int(slot) >= len(b.places) {
		return key, false
	}
	return b.places[slot].key, b.places[slot].filed
}

// Put files slot under key, and reports whether that is a change.
func (b *Buckets[K]) Put(slot Slot, key K) bool {
	if old, filed := b.Key(slot); filed && old == key {
		return false
	}
	b.Remove(slot)
	if b.members == nil {
		b.members = map[K][]Slot{}
	}
	members := b.members[key]
	if last := len(b.spare) - 1; members == nil && last >= 0 {
		members, b.spare = b.spare[last], b.spare[:last]
	}
	members = append(members, slot)
	b.members[key] = members
	b.places = Grown(b.places, int(slot))
	b.places[slot] = filing[K]{key, int32(len(members) - 1), true}
	return true
}

// Remove unfiles slot, and reports whether it was filed.
func (b *Buckets[K]) Remove(slot Slot) bool {
	key, filed := b.Key(slot)
	if !filed {
		return false
	}
	members, index := b.members[key], b.places[slot].index
	if last := len(members) - 1; last == 0 {
		delete(b.members, key)
		if len(b.spare) < maxSpare && cap(members) <= maxSpare {
			b.spare = append(b.spare, members[:0])
		}
	} else {
		members[index] = members[last]
		b.places[members[last]].index = index
		b.members[key] = members[:last]
	}
	b.places[slot] = filing[K]{}
	return true
}
