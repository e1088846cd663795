package wire

import (
	"errors"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Codec writes and reads the updates of one manifest. It is immutable.
type Codec struct {
	leaves [][]schema.Leaf // The leaves of each component.
	zeros  []tick.Values   // The zero value of each component.
}

// NewCodec returns the codec of a manifest. The type of every component must be Usable.
func NewCodec(manifest *schema.Manifest) *Codec {
	c := &Codec{}
	for _, entry := range manifest.Components {
		leaves := entry.Type.Leaves()
		c.leaves = append(c.leaves, leaves)
		var zeros tick.PartsBuffer
		for _, leaf := range leaves {
			if leaf.Coding == schema.AsTrack {
				zeros.Track(tick.Value{})
			} else {
				zeros.Number(0) // An empty byte string is packed in the same way.
			}
		}
		c.zeros = append(c.zeros, tick.Values(zeros))
	}
	return c
}

// sameComponents reports whether two records have the same set of components.
func sameComponents(a, b tick.Parts) bool {
	for a != "" && b != "" {
		var inA, inB int
		inA, _, a = a.Next()
		inB, _, b = b.Next()
		if inA != inB {
			return false
		}
	}
	return a == b
}

// baseValues returns the values that a component's changes are relative to: its old values, or
// zeros if it is new.
func (c *Codec) baseValues(old tick.Parts, component int) tick.Values {
	if values, found := old.Find(component); found {
		return values
	}
	return c.zeros[component]
}

// writeRecord writes the difference between two states of an entity, which is called a record
// delta:
//
//	1 bit   the list of components changed; then { 1, small(0) types skipped } 0
//	for each component:  1 bit if it has several leaves, set if any changed
//	  for each leaf:  1 bit, set if it changed; then the change
func (c *Codec) writeRecord(b *Bits, now uint64, old, next tick.Parts) {
	if b.flag(!sameComponents(old, next)) {
		last := -1
		for rest := next; rest != ""; {
			var component int
			component, _, rest = rest.Next()
			b.flag(true)
			b.small(uint64(component-last-1), 0)
			last = component
		}
		b.flag(false)
	}
	for next != "" {
		component, values, rest := next.Next()
		before := c.baseValues(old, component)
		leaves := c.leaves[component]
		start := b.count
		if len(leaves) <= 1 || b.flag(before != values) {
			for i := range leaves {
				before, values = writeLeaf(b, leaves[i].Coding, now, before, values)
			}
		}
		next = rest
		if b.ComponentBits != nil {
			b.ComponentBits[component] += b.count - start
		}
	}
}

// readRecord reads a record delta, and returns the result of applying it to old.
func (c *Codec) readRecord(r *bitReader, now, id uint64, old tick.Parts) tick.Record {
	components := make([]int, 0, 16)
	if r.flag() {
		for component := uint64(0); r.flag(); component++ {
			component += r.small(0)
			if component >= uint64(len(c.leaves)) {
				r.fail(errors.New("it names a component that the schema lacks"))
				break
			}
			components = append(components, int(component))
		}
	} else {
		for rest := old; rest != ""; {
			var component int
			component, _, rest = rest.Next()
			components = append(components, component)
		}
	}
	parts := r.packing[:0]
	for _, component := range components {
		before := c.baseValues(old, component)
		leaves := c.leaves[component]
		start := parts.Begin(component)
		if len(leaves) > 1 && !r.flag() {
			parts = append(parts, before...)
		} else {
			for i := range leaves {
				before = readLeaf(r, leaves[i].Coding, now, before, &parts)
			}
		}
		parts.End(start)
	}
	r.packing = parts
	return tick.Record{ID: id, Parts: tick.Parts(parts)}
}
