package frame

import (
	"math/bits"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// shadow holds a column's values as they were last published, to tell which writes made a visible
// difference.
type shadow struct {
	Source
	held ecs.Bitset // The slots that had the component at the last scan.
	// The slots with a track that is not at rest. They are checked even if nothing writes to them.
	moving  ecs.Bitset
	states  paged[leafState]
	texts   paged[string] // The values of the leaves that are coded as bytes, if there are any.
	scratch []byte
}

type leafState struct {
	value   tick.Value
	history trackHistory
}

// paged holds n values for each slot.
type paged[T any] [][]T

// upTo returns the values of a slot's page, grown if necessary to include that slot's.
func (p *paged[T]) upTo(slot ecs.Slot, n int) []T {
	page := int(slot / ecs.PageSize)
	end := int(slot%ecs.PageSize+1) * n
	if page >= len(*p) || len((*p)[page]) < end {
		size := ecs.PageSize * n
		if page == 0 { // A small world pays only for the slots that it uses.
			size = min(size, end+end/2/max(n, 1)*n)
		}
		*p = ecs.Grown(*p, page)
		(*p)[page] = append(make([]T, 0, size), (*p)[page]...)[:size]
	}
	return (*p)[page]
}

func (p *paged[T]) of(slot ecs.Slot, n int) []T {
	return p.upTo(slot, n)[int(slot%ecs.PageSize)*n:][:n]
}

// scan brings the shadow up to date with what was written, and adds the slots that look different
// to changed. It reports whether any track is still moving.
func (s *shadow) scan(now uint64, written, changed *ecs.Bitset) (moving bool) {
	written.AddAll(&s.moving)
	s.moving.Clear()
	for page, word := range written.Pages {
		has := word & s.Column.Present().Word(page)
		had := word & s.held.Word(page)
		for slot := range ecs.Slots(page, has&^had) {
			s.begin(slot)
		}
		for slot := range ecs.Slots(page, had&^has) {
			s.end(slot)
		}
		changed.AddWord(page, has^had)
		if has != 0 {
			differing, inMotion := s.compare(page, has, now)
			changed.AddWord(page, differing)
			s.moving.AddWord(page, inMotion)
		}
	}
	return !s.moving.Empty()
}

// begin starts the state of a slot that has gained the component.
func (s *shadow) begin(slot ecs.Slot) {
	s.held.Add(slot)
	states := s.states.of(slot, len(s.Leaves))
	for i, leaf := range s.Leaves {
		if leaf.Coding == schema.AsTrack {
			x := trackUnits(leaf.Type.Float(unsafe.Add(s.Column.At(slot), leaf.Offset)),
				tick.TrackUnits/leaf.Type.Step)
			states[i] = leafState{resting(x), trackHistory{last: x}}
		}
	}
}

// end clears the state of a slot that has lost the component.
func (s *shadow) end(slot ecs.Slot) {
	s.held.Remove(slot)
	clear(s.states.of(slot, len(s.Leaves)))
	if s.texts != nil {
		clear(s.texts.of(slot, len(s.Leaves)))
	}
}

// compare updates some slots of a page, one leaf at a time. It returns the slots that look
// different, and those that are moving.
func (s *shadow) compare(page int, slots, now uint64) (differing, moving uint64) {
	last := ecs.Slot(page*ecs.PageSize + bits.Len64(slots) - 1)
	n := len(s.Leaves)
	states := s.states.upTo(last, n)
	size := s.Column.Size()
	var unsendable uint64 // The slots with a number that the wire cannot carry.
	for i, leaf := range s.Leaves {
		values := unsafe.Add(s.Column.Page(page), leaf.Offset)
		scale := tick.TrackUnits / leaf.Type.Step
		for word := slots; word != 0; word &= word - 1 {
			at := bits.TrailingZeros64(word)
			p := unsafe.Add(values, uintptr(at)*size)
			state := &states[at*n+i]
			switch leaf.Coding {
			case schema.AsTrack:
				exact := leaf.Type.Float(p)
				x := trackUnits(exact, scale)
				if x != float64(exact*scale) {
					unsendable |= 1 << at
				}
				if state.history.strays(state.value, x, now) {
					state.history.redraw(&state.value, x, now)
					differing |= 1 << at
				} else {
					state.history.last = x
				}
				if state.value.Rate != 0 {
					moving |= 1 << at
				}
			case schema.AsBytes:
				text := &s.texts.upTo(last, n)[at*n+i]
				s.scratch = leaf.Type.Append(s.scratch[:0], p)
				if string(s.scratch) != *text {
					*text = string(s.scratch)
					differing |= 1 << at
				}
				if !leaf.Type.Sendable(p) {
					unsendable |= 1 << at
				}
			default:
				number := leaf.Type.Number(p)
				if number != state.value.N {
					state.value.N = number
					differing |= 1 << at
				}
				mayBeClamped := number == 0 || max(number, -number) == schema.MaxNumber
				if mayBeClamped && !leaf.Type.Sendable(p) {
					unsendable |= 1 << at
				}
			}
		}
	}
	if unsendable != 0 && s.Unsendable != nil {
		for slot := range ecs.Slots(page, unsendable) {
			s.Unsendable(slot)
		}
	}
	return differing, moving
}

// pack appends a slot's values to a part.
func (s *shadow) pack(to *tick.PartsBuffer, slot ecs.Slot) {
	for i, state := range s.states.of(slot, len(s.Leaves)) {
		switch s.Leaves[i].Coding {
		case schema.AsTrack:
			to.Track(state.value)
		case schema.AsBytes:
			to.Bytes(s.texts.of(slot, len(s.Leaves))[i])
		default:
			to.Number(state.value.N)
		}
	}
}
