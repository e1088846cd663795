package frame

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/diff"
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// manyNumbers is the most flags and numbers that a component compares one by one. With more, it
// first compares its memory to find those that were written.
const manyNumbers = 32

// shadow holds a column's values as they were last published, to tell which writes made a visible
// difference.
type shadow struct {
	Source
	runs []run
	held ecs.Bitset // The slots that had the component at the last scan.
	// The slots with a track that is not at rest. They are checked even if nothing writes to them.
	moving ecs.Bitset

	numbers paged[byte] // The flags and numbers, packed as they are in a part.
	tracks  paged[follower]
	texts   paged[schema.Encoding]
	trends  paged[trend]    // One for each track. Only the pages that have had a curve exist.
	memory  paged[byte]     // A copy of the component's memory, if it has many numbers.
	encoder *schema.Encoder // All the shadows of a world share this.
}

// run is a range of neighbouring leaves that are kept in the same one of a shadow's stores.
type run struct {
	coding     schema.Coding // A flag counts as a number.
	first, end int           // The range of Source.Leaves.
	stored     int           // How many earlier leaves are in the same store.
}

func newShadow(source Source, encoder *schema.Encoder) shadow {
	s := shadow{Source: source, encoder: encoder}
	counts := map[schema.Coding]int{}
	for i, leaf := range source.Leaves {
		coding := leaf.Coding
		if coding == schema.AsFlag {
			coding = schema.AsNumber
		}
		if i == 0 || s.runs[len(s.runs)-1].coding != coding {
			s.runs = append(s.runs, run{coding: coding, first: i, stored: counts[coding]})
		}
		s.runs[len(s.runs)-1].end = i + 1
		counts[coding]++
	}
	s.numbers.each = counts[schema.AsNumber] * tick.NumberSize
	s.tracks.each = counts[schema.AsTrack]
	s.trends.each = counts[schema.AsTrack]
	s.texts.each = counts[schema.AsBytes]
	if counts[schema.AsNumber] > manyNumbers {
		s.memory.each = int(source.Column.Size())
	}
	return s
}

// outcome says what a scan found in one page. Each field has a bit for each slot.
type outcome struct {
	toggled    uint64 // The slot has gained or lost the component.
	differing  uint64 // The value looks different.
	moving     uint64 // The value has a track that is not at rest.
	unsendable uint64 // The value has a number that the wire cannot carry.
}

// scan brings some slots of a page up to date with what was written to them.
func (s *shadow) scan(now uint64, page int, written uint64) (o outcome) {
	has := written & s.Column.Present().Word(page)
	had := written & s.held.Word(page)
	o.toggled = has ^ had
	for slot := range ecs.Slots(page, has&^had) {
		s.begin(slot)
	}
	for slot := range ecs.Slots(page, had&^has) {
		s.end(slot)
	}
	if has != 0 {
		s.compare(now, page, has, &o)
	}
	s.moving.AddWord(page, o.moving)
	if s.Unsendable != nil {
		for slot := range ecs.Slots(page, o.unsendable) {
			s.Unsendable(slot)
		}
	}
	return o
}

// fetch prefetches what scan reads of a slot that is moving.
func (s *shadow) fetch(slot ecs.Slot) {
	s.Column.Fetch(slot)
	if s.held.Has(slot) {
		prefetch.FetchSlice(s.tracks.of(slot))
	}
}

// begin starts the state of a slot that has gained the component.
func (s *shadow) begin(slot ecs.Slot) {
	s.held.Add(slot)
	s.numbers.reserve(slot)
	s.tracks.reserve(slot)
	s.texts.reserve(slot)
	s.memory.reserve(slot)
	for _, r := range s.runs {
		if r.coding != schema.AsTrack {
			continue
		}
		for i, leaf := range s.Leaves[r.first:r.end] {
			exact := leaf.Type.Float(unsafe.Add(s.Column.At(slot), leaf.Offset))
			x := trackUnits(exact, tick.TrackUnits/leaf.Type.Step)
			s.tracks.of(slot)[r.stored+i] = follower{last: x, n: resting(x).N}
		}
	}
}

// end clears the state of a slot that has lost the component.
func (s *shadow) end(slot ecs.Slot) {
	s.held.Remove(slot)
	clear(s.numbers.of(slot))
	clear(s.texts.of(slot))
	clear(s.memory.of(slot))
}

// compare updates some slots of a page, one leaf at a time.
func (s *shadow) compare(now uint64, page int, slots uint64, o *outcome) {
	for _, r := range s.runs {
		if r.coding == schema.AsNumber && s.memory.each > 0 {
			for slot := range ecs.Slots(page, slots) {
				s.compareMemory(r, slot, o)
			}
			continue
		}
		for i := range r.end - r.first {
			leaf := &s.Leaves[r.first+i]
			switch r.coding {
			case schema.AsTrack:
				s.compareTracks(now, leaf, r.stored+i, page, slots, o)
			case schema.AsBytes:
				s.compareTexts(leaf, r.stored+i, page, slots, o)
			default:
				for slot := range ecs.Slots(page, slots) {
					s.compareNumber(leaf, r.stored+i, slot, o)
				}
			}
		}
	}
}

// compareTracks updates one smooth leaf in some slots of a page.
func (s *shadow) compareTracks(
	now uint64, leaf *schema.Leaf, index, page int, slots uint64, o *outcome,
) {
	followers := s.tracks.pages[page]
	values := unsafe.Add(s.Column.Page(page), leaf.Offset)
	size, each := s.Column.Size(), s.tracks.each
	scale := tick.TrackUnits / leaf.Type.Step
	var moving uint64
	for ; slots != 0; slots &= slots - 1 {
		at := bits.TrailingZeros64(slots)
		exact := leaf.Type.Float(unsafe.Add(values, uintptr(at)*size))
		x := trackUnits(exact, scale)
		if x != float64(exact*scale) {
			o.unsendable |= 1 << at
		}
		f := &followers[at*each+index]
		if f.strays(f.track().At(now), x) || f.mayCurve {
			if s.follow(f, x, now, ecs.Slot(page*ecs.PageSize+at), index) {
				o.differing |= 1 << at
			}
		}
		f.last = x
		if f.isMoving() {
			moving |= 1 << at
		}
	}
	o.moving |= moving
}

// follow gives a follower its true value, and reports whether its track was redrawn.
func (s *shadow) follow(f *follower, x float64, now uint64, slot ecs.Slot, index int) bool {
	if f.mayCurve {
		return f.followTrend(x, now, &s.trends.of(slot)[index])
	}
	speed := x - f.last
	f.drawLine(x, now)
	if f.mayCurve {
		s.trends.reserve(slot)
		s.trends.of(slot)[index].start(x, speed)
	}
	return true
}

// compareTexts updates one leaf that is coded as bytes, in some slots of a page.
func (s *shadow) compareTexts(leaf *schema.Leaf, index, page int, slots uint64, o *outcome) {
	for slot := range ecs.Slots(page, slots) {
		p := unsafe.Add(s.Column.At(slot), leaf.Offset)
		changed, sendable := s.encoder.Update(&s.texts.of(slot)[index], leaf.Type, p)
		if changed {
			o.differing |= 1 << (slot % ecs.PageSize)
		}
		if !sendable {
			o.unsendable |= 1 << (slot % ecs.PageSize)
		}
	}
}

// compareNumber updates one flag or number of a slot.
func (s *shadow) compareNumber(leaf *schema.Leaf, index int, slot ecs.Slot, o *outcome) {
	p := unsafe.Add(s.Column.At(slot), leaf.Offset)
	stored := s.numbers.of(slot)[index*tick.NumberSize:]
	number := leaf.Type.Number(p)
	if uint64(number) != binary.LittleEndian.Uint64(stored) {
		binary.LittleEndian.PutUint64(stored, uint64(number))
		o.differing |= 1 << (slot % ecs.PageSize)
	}
	mayBeClamped := number == 0 || max(number, -number) == schema.MaxNumber
	if mayBeClamped && !leaf.Type.Sendable(p) {
		o.unsendable |= 1 << (slot % ecs.PageSize)
	}
}

// compareMemory updates those numbers of a run whose memory has changed.
func (s *shadow) compareMemory(r run, slot ecs.Slot, o *outcome) {
	leaves := s.Leaves[r.first:r.end]
	endOf := func(leaf schema.Leaf) int { return int(leaf.Offset + leaf.Type.Go.Size()) }
	end := endOf(leaves[len(leaves)-1])
	copied := s.memory.of(slot)
	before := unsafe.String(&copied[0], end)
	after := unsafe.String((*byte)(s.Column.At(slot)), end)
	for i := 0; i < len(leaves); i++ {
		at := int(leaves[i].Offset)
		at += diff.CommonPrefix(before[at:], after[at:])
		if at == end {
			break
		}
		if at >= endOf(leaves[i]) {
			skipped, _ := slices.BinarySearchFunc(leaves[i:], at+1, func(leaf schema.Leaf, at int) int {
				return endOf(leaf) - at
			})
			i += skipped
		}
		s.compareNumber(&leaves[i], r.stored+i, slot, o)
	}
	copy(copied[leaves[0].Offset:], after[leaves[0].Offset:])
}

// pack appends a slot's values to a part.
func (s *shadow) pack(to *tick.PartsBuffer, slot ecs.Slot) {
	for _, r := range s.runs {
		from, end := r.stored, r.stored+r.end-r.first
		switch r.coding {
		case schema.AsTrack:
			followers := s.tracks.of(slot)[from:end]
			for i := range followers {
				to.Track(followers[i].track())
			}
		case schema.AsBytes:
			for _, text := range s.texts.of(slot)[from:end] {
				to.Bytes(text.Bytes)
			}
		default:
			*to = append(*to, s.numbers.of(slot)[from*tick.NumberSize:end*tick.NumberSize]...)
		}
	}
}
