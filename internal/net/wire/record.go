package wire

import (
	"errors"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Codec writes and reads the updates of one manifest. It is immutable.
type Codec struct {
	leaves []leaves      // The leaves of each component.
	zeros  []tick.Values // The zero value of each component.
}

// NewCodec returns the codec of a manifest. The type of every component must be Usable.
func NewCodec(manifest *schema.Manifest) *Codec {
	c := &Codec{}
	for _, entry := range manifest.Components {
		ls := leavesOf(entry.Type)
		c.leaves = append(c.leaves, ls)
		c.zeros = append(c.zeros, ls.zeros())
	}
	return c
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
// delta. If the old state has no components, the delta is in the last form without its first two
// bits.
//
//	1, the change to the first component
//	0, 0, a selection of the components with their changes
//	0, 1, the new components as { 1, small(0) types skipped } 0, a selection of them with their changes
func (c *Codec) writeRecord(b *Bits, now uint64, old, next tick.Parts) {
	changes, sameComponents := old.Differences(make([]tick.Difference, 0, 3), next)
	if !old.Empty() {
		if b.flag(sameComponents && len(changes) == 1 && changes[0].Index == 0) {
			c.writeComponent(b, now, &changes[0])
			return
		}
		b.flag(!sameComponents)
	}
	if !sameComponents || old.Empty() {
		changes = changes[:0]
		index, last := 0, -1
		for part := range next.All {
			b.flag(true)
			b.small(uint64(part.Component-last-1), 0)
			if before := c.baseValues(old, part.Component); before != part.Values {
				changes = append(changes, tick.Difference{
					Index: index, Component: part.Component, Before: before, After: part.Values,
				})
			}
			index, last = index+1, part.Component
		}
		b.flag(false)
	}
	count := next.Len()
	changed := b.beginSelection(count, isFew(len(changes), count))
	for i := range changes {
		changed.write(b, changes[i].Index)
		c.writeComponent(b, now, &changes[i])
	}
	changed.end(b)
}

func (c *Codec) writeComponent(b *Bits, now uint64, change *tick.Difference) {
	start := b.count
	c.leaves[change.Component].write(b, now, change.Before, change.After)
	if b.ComponentBits != nil {
		b.ComponentBits[change.Component] += b.count - start
	}
}

// readRecord reads a record delta, and returns the result of applying it to old.
func (c *Codec) readRecord(r *bitReader, now, id uint64, old tick.Parts) tick.Record {
	r.packing = r.packing[:0]
	switch {
	case !old.Empty() && r.flag():
		c.readComponent(r, now, old.At(0))
	case !old.Empty() && !r.flag():
		count := old.Len()
		changed := r.beginSelection(count)
		for index := changed.read(r); index < count; index = changed.read(r) {
			c.readComponent(r, now, old.At(index))
		}
	default:
		c.readWholeRecord(r, now, old)
		return tick.Record{ID: id, Parts: r.packing.Parts()}
	}
	return tick.Record{ID: id, Parts: old.With(&r.packing)}
}

// readWholeRecord reads a new list of components and the changes to them, and packs them all.
func (c *Codec) readWholeRecord(r *bitReader, now uint64, old tick.Parts) {
	components := make([]int, 0, 16)
	for component := uint64(0); r.flag(); component++ {
		component += r.small(0)
		if component >= uint64(len(c.leaves)) {
			r.fail(errors.New("it names a component that the schema lacks"))
			return
		}
		components = append(components, int(component))
	}
	changed := r.beginSelection(len(components))
	nextChanged := changed.read(r)
	for index, component := range components {
		before := c.baseValues(old, component)
		if index == nextChanged {
			c.readComponent(r, now, tick.Part{Component: component, Values: before})
			nextChanged = changed.read(r)
			continue
		}
		start := r.packing.Begin(component)
		r.packing = append(r.packing, before...)
		r.packing.End(start)
	}
}

// readComponent reads the change to a component, and packs the result.
func (c *Codec) readComponent(r *bitReader, now uint64, old tick.Part) {
	start := r.packing.Begin(old.Component)
	c.leaves[old.Component].read(r, now, old.Values, &r.packing)
	r.packing.End(start)
}
