package wire

import (
	"errors"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Codec writes and reads the updates of one manifest. It is immutable.
type Codec struct {
	leaves [][]schema.Leaf // by component
	zeros  []tick.Values   // likewise
}

// NewCodec takes a manifest whose components are all usable.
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
				zeros.Number(0) // which is also no bytes
			}
		}
		c.zeros = append(c.zeros, tick.Values(zeros))
	}
	return c
}

func sameComponents(a, b tick.Parts) bool {
	for inA, inB := 0, 0; a != "" && b != ""; {
		inA, _, a = a.Next()
		inB, _, b = b.Next()
		if inA != inB {
			return false
		}
	}
	return a == b
}

// baseValues returns the values that a component's changes start from.
func (c *Codec) baseValues(old tick.Parts, component int) tick.Values {
	if values, found := old.Find(component); found {
		return values
	}
	return c.zeros[component]
}

// A record delta:
//
//	1 bit   the list of components changed; then { 1, small(0) types skipped } 0
//	for each component:  1 bit if it has several leaves, set if any changed
//	  for each leaf:  1 bit, set if it changed; then the change
func (c *Codec) writeRecord(b *Bits, now uint64, old, next tick.Parts) {
	if b.flag(!sameComponents(old, next)) {
		for rest, component, last := next, 0, -1; rest != ""; last = component {
			component, _, rest = rest.Next()
			b.flag(true)
			b.small(uint64(component-last-1), 0)
		}
		b.flag(false)
	}
	for next != "" {
		component, values, rest := next.Next()
		before, leaves, start := c.baseValues(old, component), c.leaves[component], b.count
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
		for rest, component := old, 0; rest != ""; components = append(components, component) {
			component, _, rest = rest.Next()
		}
	}
	parts := r.packing[:0]
	for _, component := range components {
		before, leaves, start := c.baseValues(old, component), c.leaves[component], parts.Begin(component)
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
