package replicate

import (
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// viewer is a seat's view: what it should hold, and what it was last sent.
type viewer struct {
	client Client
	seat   tick.Seat
	layout wire.Layout
	epoch  uint64
	tick   uint64 // of the last update
	slots  []slot
}

type slot struct {
	cell *cell     // the stream's void if the slot is not in use
	sent *snapshot // of another cell, if the slot has been given a new one since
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

// update sends a viewer the newest frame, however long ago its last update was.
func (s *Stream) update(v *viewer) {
	s.stale = s.stale[:0]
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
			s.writer.Add(i, fresh, &s.chunks.bits, ch.span)
		}
	}
	for _, i := range s.stale { // only now, since hand-overs refer to the view as it was
		v.slots[i].sent = v.slots[i].cell.newest
	}
	s.packet = s.writer.Finish(s.packet[:0], v.epoch, s.chunks.tick-v.tick)
	v.tick = s.chunks.tick
	v.client.Update(v.epoch, s.packet)
}

// startOver follows a client that has emptied its view.
func (v *viewer) startOver(epoch uint64) {
	v.epoch, v.tick = epoch, 0
	for i := range v.slots {
		v.slots[i].sent = nil
	}
}
