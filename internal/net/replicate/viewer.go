package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// viewer is the replication state of one seat: which cells it should see, and what it is known to
// have of them.
type viewer struct {
	client       Client
	clientMemory prefetch.List // What sending to the client touches, if it is a prefetch.Lister.
	epoch        uint64
	baseTick     uint64 // The tick of the baseline.
	lastSentTick uint64 // The tick of the last frame sent in this epoch, or 0.
	// cells holds the number of the cell in each slot, or emptyCell if the slot is unused.
	cells []uint32
	// baseline holds what the client is known to have in each slot. If a slot has been given a new
	// cell, this is still a snapshot of the old one.
	baseline []*snapshot
	unacked  []unackedFrame // The frames sent since the baseline, oldest first.
	seat     tick.Seat
	sender   int       // The index of the sender that serves it, if there are several.
	view     tick.View // The view that cells was worked out from.
}

// unackedFrame is a frame that was sent as datagrams, and may have been lost.
type unackedFrame struct {
	tick uint64
	held []*snapshot // What the client has in each slot if the frame arrived.
}

// setView points the viewer's slots at the cells that a view covers. Cells that stay in view keep
// their slots.
func (s *Stream) setView(v *viewer, view tick.View) {
	old := v.view
	side := int32(s.layout.Side)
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
		sameGroup := inUse == wasInUse && group == oldGroup
		key := tick.Cell{Group: group}
		if !sameGroup {
			s.setSlot(v, s.layout.Slot(layer, key.Place), key, inUse)
		}

		key.Placed = true
		sameLayer := sameGroup && view.Place.Placed == old.Place.Placed
		left, top := view.Place.X-side/2, view.Place.Y-side/2
		for key.Y = top; key.Y < top+side; key.Y++ {
			for key.X = left; key.X < left+side; key.X++ {
				dx, dy := int64(key.X)-int64(old.Place.X), int64(key.Y)-int64(old.Place.Y)
				wasInView := sameLayer && max(dx, -dx, dy, -dy) <= int64(side/2)
				if !wasInView {
					s.setSlot(v, s.layout.Slot(layer, key.Place), key, inUse && view.Place.Placed)
				}
			}
		}
	}
}

// groupOf returns the group that a layer of a view shows. Layer 0 is for everyone, and has the
// group "".
func groupOf(view tick.View, layer int) (group string, inUse bool) {
	if layer > 0 && layer <= len(view.Groups) {
		group = view.Groups[layer-1]
	}
	return group, layer <= len(view.Groups)
}

func (v *viewer) grow(slots int) {
	if more := slots - len(v.cells); more > 0 {
		v.cells = append(v.cells, make([]uint32, more)...)
		v.baseline = append(v.baseline, make([]*snapshot, more)...)
	}
}

// setSlot points a slot at the cell with a key, or at emptyCell if it is not in use.
func (s *Stream) setSlot(v *viewer, slot int, key tick.Cell, inUse bool) {
	old := v.cells[slot]
	v.cells[slot] = emptyCell
	if inUse {
		v.cells[slot] = s.cells.watch(key)
	}
	s.cells.unwatch(old)
}

// sendFrame sends a viewer the newest frame as a delta against its baseline, however old that is.
func (s *sender) sendFrame(v *viewer) {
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

// staleSlots returns the slots whose baseline is not the cell's newest snapshot. The loop compiles
// without a branch, because the processor cannot predict which slots are stale.
func (s *sender) staleSlots(v *viewer) []int32 {
	s.stale = slices.Grow(s.stale[:0], len(v.cells))
	stale := s.stale[:len(v.cells)]
	baseline := v.baseline[:len(v.cells)]
	heads := s.cells.heads
	count := 0
	for slot, number := range v.cells {
		differs := 0
		if heads[number].newest != baseline[slot] {
			differs = 1
		}
		stale[count] = int32(slot)
		count += differs
	}
	return stale[:count]
}

// addChunk adds one slot's changes to the frame that is being built.
func (s *sender) addChunk(v *viewer, slot int) {
	base, fresh := v.baseline[slot], false
	i := s.findChunk(v, slot, base)
	if i < 0 && base != nil && base.cell != s.cells.byNumber[v.cells[slot]] {
		// The slot has been given another cell, so the client must empty it first.
		base, fresh = nil, true
		i = s.findChunk(v, slot, nil)
	}
	if i < 0 {
		i = s.encodeChunk(v, slot, base)
	}
	cs := &s.chunks
	if ch := &cs.coded[i]; ch.differs || fresh {
		s.frame.Add(slot, fresh, &cs.bits, ch.span)
		if cs.counts != nil {
			cs.counts.add(ch.span.Len(), cs.componentBits[i])
		}
	}
}

// addUnacked records what the client will have if the newest frame arrives.
func (v *viewer) addUnacked(tick uint64, heads []cellHead) {
	v.unacked = slices.Grow(v.unacked, 1)[:len(v.unacked)+1]
	frame := &v.unacked[len(v.unacked)-1]
	frame.tick = tick
	frame.held = frame.held[:0]
	for _, number := range v.cells {
		frame.held = append(frame.held, heads[number].newest)
	}
}

// acknowledge makes the frame of a tick the baseline, if it is one of the unacknowledged frames.
func (v *viewer) acknowledge(tick uint64) {
	at := slices.IndexFunc(v.unacked, func(frame unackedFrame) bool { return frame.tick == tick })
	if at < 0 {
		return
	}
	copy(v.baseline, v.unacked[at].held) // Any slots that were added since are still empty.
	v.baseTick = tick
	v.dropUnacked(at + 1)
}

// dropUnacked drops the oldest unacknowledged frames. It moves their buffers past the end of the
// slice, where addUnacked reuses them.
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

// resetEpoch empties the baseline, because the client has emptied its view for a new epoch.
func (v *viewer) resetEpoch(epoch uint64) {
	v.epoch = epoch
	v.baseTick = 0
	v.lastSentTick = 0
	v.dropUnacked(len(v.unacked))
	clear(v.baseline)
}
