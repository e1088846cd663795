package frame

import (
	"unsafe"

	"github.com/orrery/orrery/internal/ecs"
	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/tick"
)

// shadow holds a column's values as they were last published, to tell which writes made a visible difference.
type shadow struct {
	watch *ecs.Watch
	Source
	held    ecs.Bitset // the slots that had the component
	moving  ecs.Bitset // the slots with a track that is not at rest, which must be checked even if nothing writes them
	pages   [][]leafState
	scratch []byte
}

type leafState struct {
	value tick.Value
	trail trail
}

// states returns a slot's leaves.
func (s *shadow) states(slot ecs.Slot) []leafState {
	page, n := int(slot/ecs.PageSize), len(s.Leaves)
	end := int(slot%ecs.PageSize+1) * n
	if page >= len(s.pages) || len(s.pages[page]) < end {
		size := ecs.PageSize * n
		if page == 0 { // a small world pays only for the slots that it uses
			size = min(size, end+end/2/max(n, 1)*n)
		}
		s.pages = ecs.Grown(s.pages, page)
		s.pages[page] = append(make([]leafState, 0, size), s.pages[page]...)[:size]
	}
	return s.pages[page][end-n : end]
}

// scan brings the shadow up to date, and adds the slots that look different to changed.
func (s *shadow) scan(now uint64, changed *ecs.Bitset) {
	if s.watch.Still() && s.moving.Empty() {
		return
	}
	written := s.watch.Settle()
	written.AddAll(&s.moving)
	s.moving.Clear()
	for slot := range written.All() {
		switch has, had := s.Column.Present().Has(slot), s.held.Has(slot); {
		case has && had:
			if s.compare(slot, now) {
				changed.Add(slot)
			}
		case has:
			s.begin(slot, now)
			s.held.Add(slot)
			changed.Add(slot)
		case had:
			clear(s.states(slot))
			s.held.Remove(slot)
			changed.Add(slot)
		}
	}
}

func (s *shadow) begin(slot ecs.Slot, now uint64) {
	states := s.states(slot)
	for i, leaf := range s.Leaves {
		if leaf.Coding == schema.AsTrack {
			x := trackUnits(leaf.Type, leaf.Type.Float(unsafe.Add(s.Column.At(slot), leaf.Offset)))
			states[i] = leafState{resting(x), trail{last: x}}
		}
	}
	s.compare(slot, now)
}

func (s *shadow) compare(slot ecs.Slot, now uint64) (differs bool) {
	component, states, moving := s.Column.At(slot), s.states(slot), false
	for i := range s.Leaves {
		leaf, state := &s.Leaves[i], &states[i]
		p := unsafe.Add(component, leaf.Offset)
		switch leaf.Coding {
		case schema.AsTrack:
			if state.trail.follow(&state.value, trackUnits(leaf.Type, leaf.Type.Float(p)), now) {
				differs = true
			}
			moving = moving || state.value.Rate != 0
		case schema.AsBytes:
			if s.scratch = leaf.Type.Append(s.scratch[:0], p); string(s.scratch) != state.value.Bytes {
				state.value.Bytes, differs = string(s.scratch), true
			}
		default:
			if n := leaf.Type.Number(p); n != state.value.N {
				state.value.N, differs = n, true
			}
		}
	}
	if moving {
		s.moving.Add(slot)
	}
	return differs
}
