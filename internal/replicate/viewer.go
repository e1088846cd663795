package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// viewer is a seat's view: what it should hold, and its baseline, which is the newest frame that it is sure to have.
type viewer struct {
	client Client
	seat   tick.Seat
	layout wire.Layout
	epoch  uint64
	tick   uint64 // of the baseline
	last   uint64 // the tick of the last frame that it was sent in this epoch, or 0
	slots  []slot
	unsure []unsure // sent since the baseline, oldest first
}

// unsure is a frame that may have been lost.
type unsure struct {
	tick uint64
	held []*snapshot // by slot
}

type slot struct {
	cell *cell     // the stream's void if the slot is not in use
	sent *snapshot // in the baseline; of another cell, if the slot has been given a new one since
}

// look points the viewer's slots at the cells that a view covers. Those that it covered before keep their slots.
func (s *Stream) look(v *viewer, view tick.View) {
	for len(v.slots) < v.layout.Slots(1+len(view.Groups)) {
		v.slots = append(v.slots, slot{cell: s.void})
	}
	s.point(&v.slots[wire.PrivateSlot], tick.Cell{Owner: v.seat}, true)
	radius := int32(v.layout.Side / 2)
	for layer := 0; v.layout.Slots(layer) < len(v.slots); layer++ {
		key, inUse := tick.Cell{}, layer <= len(view.Groups)
		if inUse && layer > 0 {
			key.Group = view.Groups[layer-1]
		}
		s.point(&v.slots[v.layout.Slot(layer, key.Place)], key, inUse)
		key.Placed = true
		for i := range int32(v.layout.Side * v.layout.Side) {
			key.X, key.Y = view.Place.X-radius+i%int32(v.layout.Side), view.Place.Y-radius+i/int32(v.layout.Side)
			s.point(&v.slots[v.layout.Slot(layer, key.Place)], key, inUse && view.Place.Placed)
		}
	}
}

func (s *Stream) point(at *slot, key tick.Cell, inUse bool) {
	if at.cell != s.void {
		if inUse && at.cell.key == key {
			return
		}
		s.cells.unwatch(at.cell)
	}
	if at.cell = s.void; inUse {
		at.cell = s.cells.watch(key)
	}
}

// neighbour returns what the client holds of the sector at an offset from a slot's.
func (v *viewer) neighbour(slot int, offset tick.Sector) *snapshot {
	index := v.layout.Neighbour(slot, offset)
	if index < 0 {
		return nil
	}
	key := v.slots[slot].cell.key
	key.X, key.Y = key.X+offset.X, key.Y+offset.Y
	if held := v.slots[index].sent; held != nil && held.cell.key == key {
		return held
	}
	return nil
}

func (v *viewer) holds(slot int, origins []origin) bool {
	for _, o := range origins {
		if v.neighbour(slot, o.offset) != o.held {
			return false
		}
	}
	return true
}

// update sends a viewer the newest frame, however old its baseline is.
func (s *Stream) update(v *viewer) {
	s.frame.Reset(wire.Head{Epoch: v.epoch, Tick: s.chunks.tick, Base: v.tick})
	if v.last != 0 && s.chunks.tick > v.last {
		s.skipped += int(s.chunks.tick - v.last - 1)
	}
	v.last, s.stale = s.chunks.tick, s.stale[:0]
	for i := range v.slots {
		if at := &v.slots[i]; at.cell.newest != at.sent {
			s.stale = append(s.stale, i)
		}
	}
	for _, i := range s.stale {
		base := v.slots[i].sent
		fresh := base != nil && base.cell != v.slots[i].cell
		if fresh {
			base = nil
		}
		if ch := s.chunks.of(v, i, base); ch.differs || fresh {
			if s.frame.Add(i, fresh, &s.chunks.bits, ch.span); s.chunks.scale != nil {
				s.chunks.scale.add(ch)
			}
		}
	}
	if s.frame.Finish(); !v.client.Update(&s.frame) {
		v.remember(s.chunks.tick)
		return
	}
	for _, i := range s.stale {
		v.slots[i].sent = v.slots[i].cell.newest
	}
	v.tick = s.chunks.tick
	v.forget(len(v.unsure))
}

// remember notes what the client will hold if the newest frame arrives.
func (v *viewer) remember(tick uint64) {
	v.unsure = slices.Grow(v.unsure, 1)[:len(v.unsure)+1]
	frame := &v.unsure[len(v.unsure)-1]
	frame.tick, frame.held = tick, frame.held[:0]
	for _, at := range v.slots {
		frame.held = append(frame.held, at.cell.newest)
	}
}

// advance makes a frame the baseline, if it is one that was sent.
func (v *viewer) advance(tick uint64) {
	at := slices.IndexFunc(v.unsure, func(frame unsure) bool { return frame.tick == tick })
	if at < 0 {
		return
	}
	for i, held := range v.unsure[at].held { // slots are only ever added, and start empty
		v.slots[i].sent = held
	}
	v.tick = tick
	v.forget(at + 1)
}

// forget drops the oldest unsure frames, and leaves their memory past the end for remember.
func (v *viewer) forget(count int) {
	for i := range v.unsure {
		if i < count {
			clear(v.unsure[i].held)
		} else {
			v.unsure[i-count], v.unsure[i] = v.unsure[i], v.unsure[i-count]
		}
	}
	v.unsure = v.unsure[:len(v.unsure)-count]
}

// startOver follows a client that has emptied its view.
func (v *viewer) startOver(epoch uint64) {
	v.epoch, v.tick, v.last = epoch, 0, 0
	v.forget(len(v.unsure))
	for i := range v.slots {
		v.slots[i].sent = nil
	}
}
