package wire

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/tick"
)

// The orders of the small codes, chosen for the sizes that are usual.
const (
	numberOrder = 3
	lengthOrder = 3
	rateOrder   = 12
)

// Codec writes and reads the updates of one manifest. It is immutable.
type Codec struct {
	leaves [][]schema.Leaf // by component
	zeros  []tick.Value    // as many as any component has leaves
}

// NewCodec takes a manifest whose components are all usable.
func NewCodec(manifest *schema.Manifest) *Codec {
	c := &Codec{}
	for _, entry := range manifest.Components {
		leaves := entry.Type.Leaves()
		c.leaves = append(c.leaves, leaves)
		if len(leaves) > len(c.zeros) {
			c.zeros = make([]tick.Value, len(leaves))
		}
	}
	return c
}

func sameType(a, b tick.Part) bool { return a.Type == b.Type }

func sameParts(a, b *tick.Record) bool {
	return a == b || slices.EqualFunc(a.Parts, b.Parts, func(a, b tick.Part) bool {
		return a.Type == b.Type && slices.Equal(a.Values, b.Values)
	})
}

// before returns the values that a component's changes start from.
func (c *Codec) before(old []tick.Part, component int) []tick.Value {
	for _, part := range old {
		if part.Type == component {
			return part.Values
		}
	}
	return c.zeros[:len(c.leaves[component])]
}

// A record delta:
//
//	1 bit   the list of components changed; then { 1, small(0) types skipped } 0
//	for each component:  1 bit if it has several leaves, set if any changed
//	  for each leaf:  1 bit, set if it changed; then the change
func (c *Codec) writeRecord(b *Bits, now uint64, old, next []tick.Part) {
	if b.flag(!slices.EqualFunc(old, next, sameType)) {
		last := -1
		for _, part := range next {
			b.flag(true)
			b.small(uint64(part.Type-last-1), 0)
			last = part.Type
		}
		b.flag(false)
	}
	for _, part := range next {
		before, start := c.before(old, part.Type), b.count
		if len(before) <= 1 || b.flag(!slices.Equal(before, part.Values)) {
			for i, value := range part.Values {
				if b.flag(value != before[i]) {
					writeLeaf(b, c.leaves[part.Type][i].Coding, now, before[i], value)
				}
			}
		}
		if b.Tally != nil {
			b.Tally[part.Type] += b.count - start
		}
	}
}

func (c *Codec) readRecord(r *bitReader, now, id uint64, old []tick.Part) *tick.Record {
	var parts []tick.Part
	if r.flag() {
		for component := uint64(0); r.flag(); component++ {
			if component += r.small(0); component >= uint64(len(c.leaves)) {
				r.fail(errors.New("it names a component that the schema lacks"))
				break
			}
			parts = append(parts, tick.Part{Type: int(component)})
		}
	} else {
		parts = slices.Clone(old)
	}
	for p := range parts {
		part := &parts[p]
		before := c.before(old, part.Type)
		if part.Values = before; len(before) > 1 && !r.flag() {
			continue
		}
		for i := range before {
			if r.flag() {
				if &part.Values[0] == &before[0] {
					part.Values = slices.Clone(before)
				}
				part.Values[i] = readLeaf(r, c.leaves[part.Type][i].Coding, now, before[i])
			}
		}
	}
	return &tick.Record{ID: id, Parts: parts}
}

func writeLeaf(b *Bits, coding schema.Coding, now uint64, old, next tick.Value) {
	switch coding {
	case schema.AsFlag: // that it changed says it all
	case schema.AsNumber:
		b.signedSmall(next.N-old.N, numberOrder)
	case schema.AsTrack:
		if b.flag(next.Rate%tick.TrackGrain == 0) {
			b.signedSmall(next.Rate/tick.TrackGrain-old.Rate/tick.TrackGrain, 0)
		} else {
			b.signedSmall(next.Rate, rateOrder)
		}
		miss := next.At(now-1) - old.At(now-1)
		if b.flag(miss%tick.TrackGrain == 0 && max(miss, -miss) < 256*tick.TrackGrain) {
			b.signedSmall(miss/tick.TrackGrain, 0)
		} else {
			b.signedWide(miss)
		}
	case schema.AsBytes:
		b.small(uint64(len(next.Bytes)), lengthOrder)
		for i := range len(next.Bytes) {
			b.put(uint64(next.Bytes[i]), 8)
		}
	}
}

func readLeaf(r *bitReader, coding schema.Coding, now uint64, old tick.Value) tick.Value {
	switch coding {
	case schema.AsFlag:
		return tick.Value{N: old.N ^ 1}
	case schema.AsNumber:
		return tick.Value{N: old.N + r.signed(r.small(numberOrder))}
	case schema.AsTrack:
		var rate, miss int64
		if r.flag() {
			rate = (old.Rate/tick.TrackGrain + r.signed(r.small(0))) * tick.TrackGrain
		} else {
			rate = r.signed(r.small(rateOrder))
		}
		if r.flag() {
			miss = r.signed(r.small(0)) * tick.TrackGrain
		} else {
			miss = r.signed(r.wide())
		}
		return tick.Track(old.At(now-1)+miss, rate, now-1)
	}
	size := r.small(lengthOrder)
	if size > uint64(r.left()/8) {
		r.fail(errCutShort)
		return tick.Value{}
	}
	bytes := make([]byte, size)
	for i := range bytes {
		bytes[i] = byte(r.take(8))
	}
	return tick.Value{Bytes: string(bytes)}
}
