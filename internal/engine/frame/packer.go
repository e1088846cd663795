package frame

import (
	"math/bits"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// packer makes records out of the shadows. It packs a small record anew at each change. It keeps
// each large record, and packs only the components that have changed since.
type packer struct {
	shadows []shadow // One for each visible column, in the manifest's order.
	holds   []uint64 // For each slot, a bit for each component that it has.

	hasLarge ecs.Bitset        // The slots that have a large record.
	large    paged[tick.Parts] // For each of those slots, its large records by contents.
	changed  paged[uint64]     // For each of those slots, a bit for each component that has changed.
	scratch  tick.PartsBuffer
}

// contents says which of an entity's components a record has.
type contents uint8

const (
	sharedParts contents = iota // The record has what anyone may see.
	ownerParts                  // The record has what only the owner sees.
	allParts                    // The record has both.
	contentsCount
)

func (c contents) includes(s *shadow) bool {
	return c == allParts || s.OwnerOnly == (c == ownerParts)
}

func newPacker(sources []Source) packer {
	p := packer{shadows: make([]shadow, len(sources))}
	encoder := &schema.Encoder{}
	for i, source := range sources {
		p.shadows[i] = newShadow(source, encoder)
	}
	p.changed.each = (len(sources) + 63) / 64
	p.large.each = int(contentsCount)
	return p
}

// componentsOf returns the set of a slot's components.
func (p *packer) componentsOf(slot ecs.Slot) []uint64 {
	words := p.changed.each
	end := (int(slot) + 1) * words
	if end > len(p.holds) {
		p.holds = ecs.Grown(p.holds, end-1)
	}
	return p.holds[end-words : end]
}

// note records what a scan of one component found in a page.
func (p *packer) note(component, page int, o outcome) {
	word, bit := component/64, uint64(1)<<(component%64)
	for slot := range ecs.Slots(page, o.toggled) {
		p.componentsOf(slot)[word] ^= bit
	}
	large := p.hasLarge.Word(page)
	for slot := range ecs.Slots(page, o.differing&large) {
		p.changed.of(slot)[word] |= bit
	}
	// A record that has gained or lost a component is made anew. The others must stay as they are,
	// or their readers would learn that something secret has changed.
	for slot := range ecs.Slots(page, o.toggled&large) {
		for c := range contentsCount {
			if c.includes(&p.shadows[component]) {
				p.large.of(slot)[c] = tick.Parts{}
			}
		}
	}
}

// packed is a record's parts, as in a tick.Change. Both fields are empty if it has none.
type packed struct {
	small tick.PartsBuffer
	large *tick.Parts
}

func (r packed) isEmpty() bool { return r.small == nil && r.large == nil }

// pack returns a record of a slot. A small one is put in a frame's buffer.
func (p *packer) pack(buffer *tick.PartsBuffer, slot ecs.Slot, c contents) packed {
	if p.hasLarge.Has(slot) {
		if kept := &p.large.of(slot)[c]; !kept.Empty() {
			p.scratch = p.scratch[:0]
			p.packSome(&p.scratch, slot, p.changed.of(slot), c)
			*kept = kept.With(&p.scratch)
			return packed{large: kept}
		}
	}
	first := len(*buffer)
	count := p.packSome(buffer, slot, p.componentsOf(slot), c)
	parts := (*buffer)[first:]
	if count == 0 {
		return packed{}
	}
	if !tick.IsLarge(count, len(parts)) {
		return packed{small: parts}
	}
	*buffer = (*buffer)[:first]
	p.hasLarge.Add(slot)
	p.large.reserve(slot)
	p.changed.reserve(slot)
	kept := &p.large.of(slot)[c]
	*kept = parts.Parts()
	return packed{large: kept}
}

// packSome packs those of a set of components that belong in a record, and counts them.
func (p *packer) packSome(to *tick.PartsBuffer, slot ecs.Slot, set []uint64, c contents) (count int) {
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			component := i*64 + bits.TrailingZeros64(word)
			if s := &p.shadows[component]; c.includes(s) {
				start := to.Begin(component)
				s.pack(to, slot)
				to.End(start)
				count++
			}
		}
	}
	return count
}

// finish is called when a slot has been published. It drops the large records other than those that
// were just packed, since they have missed the changes.
func (p *packer) finish(slot ecs.Slot, shared, own packed) {
	if !p.hasLarge.Has(slot) {
		return
	}
	clear(p.changed.of(slot))
	records := p.large.of(slot)
	for i := range records {
		if kept := &records[i]; kept != shared.large && kept != own.large {
			*kept = tick.Parts{}
		}
	}
	if shared.large == nil && own.large == nil {
		p.hasLarge.Remove(slot)
	}
}
