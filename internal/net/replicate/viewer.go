package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// viewer is a seat's view: what it should hold, and its baseline, which is the newest frame that it is sure to have.
type viewer struct {
	client       Client
	epoch        uint64
	baseTick     uint64         // of the baseline
	lastSentTick uint64         // the tick of the last frame that it was sent in this epoch, or 0
	cells        []uint32       // by slot: the cell's number, which is void if the slot is not in use
	baseline     []*snapshot    // by slot: the baseline; of another cell, if the slot has been given a new one since
	unacked      []unackedFrame // sent since the baseline, oldest first
	seat         tick.Seat
	view         tick.View // that cells covers
}

// unackedFrame is a frame that may have been lost.
type unackedFrame struct {
	tick uint64
	held []*snapshot // by slot
}

// setView points the viewer's slots at the cells that a view covers. Those that it covered before keep their slots.
func (s *Stream) setView(v *viewer, view tick.View) {
	old, side := v.view, int32(s.layout.Side)
	v.view = view
	if len(v.cells) == 0 {
		v.grow(s.layout.Slots(1))
		s.setSlot(v, wire.PrivateSlot, tick.Cell{Owner: v.seat}, true)
		s.setSlot(v, s.layout.Slot(0, tick.Place{}), tick.Cell{}, true)
	}
	v.grow(s.layout.Slots(1 + len(view.Groups)))
	for layer := 0; s.layout.Slots(layer) < len(v.cells); layer++ {
		group, inUse := groupOf(view, layer)
		oldGroup, wasInUse := groupOf(old, layer)
		key, same := tick.Cell{Group: group}, inUse == wasInUse && group == oldGroup
		if !same {
			s.setSlot(v, s.layout.Slot(layer, key.Place), key, inUse)
		}
		key.Placed, same = true, same && view.Place.Placed == old.Place.Placed
		left, top := view.Place.X-side/2, view.Place.Y-side/2
		for key.Y = top; key.Y < top+side; key.Y++ {
			for key.X = left; key.X < left+side; key.X++ {
				dx, dy := int64(key.X)-int64(old.Place.X), int64(key.Y)-int64(old.Place.Y)
				if !same || max(dx, -dx, dy, -dy) > int64(side/2) {
					s.setSlot(v, s.layout.Slot(layer, key.Place), key, inUse && view.Place.Placed)
				}
			}
		}
	}
}

// groupOf returns the group that a layer of a view is for. That of the first is everyone.
func groupOf(view tick.View, layer int) (group string, inUse bool) {
	if layer > 0 && layer <= len(view.Groups) {
		group = view.Groups[layer-1]
	}
	return group, layer <= len(view.Groups)
}

func (v *viewer) grow(slots int) {
	if more := slots - len(v.cells); more > 0 {
		v.cells, v.baseline = append(v.cells, make([]uint32, more)...), append(v.baseline, make([]*snapshot, more)...)
	}
}

func (s *Stream) setSlot(v *viewer, slot int, key tick.Cell, inUse bool) {
	old := v.cells[slot]
	v.cells[slot] = emptyCell
	if inUse {
		v.cells[slot] = s.cells.watch(key)
	}
	s.cells.unwatch(old)
}

// sendFrame sends a viewer the newest frame, however old its baseline is.
func (s *Stream) sendFrame(v *viewer) {
	s.frame.Reset(wire.FrameHeader{Epoch: v.epoch, Tick: s.chunks.tick, Base: v.baseTick})
	if v.lastSentTick != 0 && s.chunks.tick > v.lastSentTick {
		s.skipped += int(s.chunks.tick - v.lastSentTick - 1)
	}
	v.lastSentTick = s.chunks.tick
	stale := s.staleSlots(v)
	for _, slot := range stale {
		s.addChunk(v, int(slot))
	}
	s.frame.Finish()
	if !v.client.Update(&s.frame) {
		v.addUnacked(s.chunks.tick, s.cells.heads)
		return
	}
	for _, slot := range stale {
		v.baseline[slot] = s.cells.heads[v.cells[slot]].newest
	}
	v.baseTick = s.chunks.tick
	v.dropUnacked(len(v.unacked))
}

// staleSlots has no branch that depends on a slot, since which are stale cannot be guessed.
func (s *Stream) staleSlots(v *viewer) []int32 {
	s.stale = slices.Grow(s.stale[:0], len(v.cells))
	stale, heads, sent, count := s.stale[:len(v.cells)], s.cells.heads, v.baseline[:len(v.cells)], 0
	for slot, number := range v.cells {
		differs := 0
		if heads[number].newest != sent[slot] {
			differs = 1
		}
		stale[count], count = int32(slot), count+differs
	}
	return stale[:count]
}

func (s *Stream) addChunk(v *viewer, slot int) {
	base, fresh := v.baseline[slot], false
	i := s.findChunk(v, slot, base)
	if i < 0 && base != nil && base.cell != s.cells.byNumber[v.cells[slot]] {
		base, fresh = nil, true
		i = s.findChunk(v, slot, nil)
	}
	if i < 0 {
		i = s.encodeChunk(v, slot, base)
	}
	if cs, ch := &s.chunks, &s.chunks.coded[i]; ch.differs || fresh {
		s.frame.Add(slot, fresh, &cs.bits, ch.span)
		if cs.counts != nil {
			cs.counts.add(ch.span, cs.componentBits[i])
		}
	}
}

// addUnacked notes what the client will hold if the newest frame arrives.
func (v *viewer) addUnacked(tick uint64, heads []cellHead) {
	v.unacked = slices.Grow(v.unacked, 1)[:len(v.unacked)+1]
	frame := &v.unacked[len(v.unacked)-1]
	frame.tick, frame.held = tick, frame.held[:0]
	for _, number := range v.cells {
		frame.held = append(frame.held, heads[number].newest)
	}
}

// acknowledge makes a frame the baseline, if it is one that was sent.
func (v *viewer) acknowledge(tick uint64) {
	at := slices.IndexFunc(v.unacked, func(frame unackedFrame) bool { return frame.tick == tick })
	if at < 0 {
		return
	}
	copy(v.baseline, v.unacked[at].held) // slots are only ever added, and start empty
	v.baseTick = tick
	v.dropUnacked(at + 1)
}

// dropUnacked drops the oldest unsure frames, and leaves their memory past the end for remember.
func (v *viewer) dropUnacked(count int) {
	for i := range v.unacked {
		if i < count {
			clear(v.unacked[i].held)
		} else {
			v.unacked[i-count], v.unacked[i] = v.unacked[i], v.unacked[i-count]
		}
	}
	v.unacked = v.unacked[:len(v.unacked)-count]
}

// retryFirstConnect follows a client that has emptied its view.
func (v *viewer) resetEpoch(epoch uint64) {
	v.epoch, v.baseTick, v.lastSentTick = epoch, 0, 0
	v.dropUnacked(len(v.unacked))
	clear(v.baseline)
}
