package wire

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

var errNoBaseline = errors.New("it is coded against a frame that the client does not have")

// View is what a client holds of a world.
type View struct {
	Layout       Layout
	Epoch        uint64
	Tick         uint64
	Slots        []Records
	ActsReceived uint64 // the most that any frame has said
	// NoDecode has frames acknowledged and not read, so Slots stays as it is.
	NoDecode bool

	baselines []baseline // the frames that the server may still code against, oldest first
	pieces    reassembler
	pending   []slotChange
}

type baseline struct {
	tick  uint64
	slots []Records
}

type slotChange struct {
	slot int
	cell Records
}

// Update is what an update held.
type Update struct {
	HasFrame  bool   // a frame of this epoch
	After     uint64 // the tick that the view must reach before the notices are delivered
	Reliables []ReliableMessage
}

// Apply reads an update into the view, whole or not at all.
func (v *View) Apply(codec *Codec, update []byte) (u Update, err error) {
	var head FrameHeader
	rest := update[1:]
	switch update[0] {
	case afterFrame:
		rest, err = readNumbers(rest, &u.After)
	case nextFrame:
		rest, err = readNumbers(rest, &head.Epoch, &head.Tick)
		head.Base, head.Tick = v.Tick, v.Tick+head.Tick
	case wholeFrame:
		rest, err = readNumbers(rest, &head.Epoch, &head.Tick)
		if err == nil {
			rest, err = head.readBody(rest)
		}
	}
	u.HasFrame = HasFrame(update)
	if err != nil || u.HasFrame && head.Epoch != v.Epoch {
		return Update{}, err
	}
	var base []Records
	if u.HasFrame {
		base, rest, err = v.read(codec, head, rest)
	}
	if err == nil {
		u.Reliables, err = readReliables(rest)
	}
	if err != nil {
		return Update{}, err
	}
	if u.HasFrame {
		v.baselines = nil // what comes on the stream is the baseline from then on
		v.commit(head, base)
	}
	return u, nil
}

// ApplyDatagram reports whether a datagram completed a newer frame. One that is of no use, for whatever reason, is as
// good as lost.
func (v *View) ApplyDatagram(codec *Codec, datagram []byte) bool {
	if len(datagram) == 0 || datagram[0] != framePiece {
		return false
	}
	var head FrameHeader
	piece, err := readNumbers(datagram[1:], &head.Epoch, &head.Tick)
	if err != nil || head.Epoch != v.Epoch || head.Tick <= v.Tick {
		return false
	}
	chunks, err := head.readBody(v.pieces.add(head.Tick, piece))
	if err != nil {
		return false
	}
	base, rest, err := v.read(codec, head, chunks)
	if err != nil || len(rest) > 0 {
		return false
	}
	v.baselines = slices.DeleteFunc(append(v.baselines, baseline{v.Tick, v.Slots}), func(b baseline) bool { return b.tick < head.Base })
	if !v.NoDecode {
		base = slices.Clone(base)
	}
	v.commit(head, base)
	return true
}

// read puts a frame's cells in pending. It leaves the slots alone, since a hand-over refers to them as they were.
func (v *View) read(codec *Codec, head FrameHeader, chunks []byte) (base []Records, rest []byte, err error) {
	clear(v.pending)
	v.pending, base = v.pending[:0], v.Slots
	if head.Base != v.Tick {
		at := slices.IndexFunc(v.baselines, func(b baseline) bool { return b.tick == head.Base })
		if at < 0 {
			return nil, nil, errNoBaseline
		}
		base = v.baselines[at].slots
	}
	if v.NoDecode {
		return base, nil, nil
	}
	r := bitReader{src: chunks}
	for next := uint64(0); r.flag(); next++ {
		next += r.small(1)
		if next >= maxSlots {
			return nil, nil, errors.New("it names a slot beyond the last")
		}
		slot := int(next)
		old := cellAt(base, slot)
		if fresh := r.flag(); fresh {
			old = nil
		}
		cell := codec.readChunk(&r, head.Tick, old, func(offset tick.Sector) Records { return cellAt(base, v.Layout.Neighbour(slot, offset)) })
		v.pending = append(v.pending, slotChange{slot, cell})
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	return base, r.rest(), nil
}

// commit writes the pending cells into slots, which become the view.
func (v *View) commit(head FrameHeader, slots []Records) {
	for _, change := range v.pending {
		for len(slots) <= change.slot {
			slots = append(slots, nil)
		}
		slots[change.slot] = change.cell
	}
	v.Tick, v.Slots, v.ActsReceived = head.Tick, slots, max(v.ActsReceived, head.ActsReceived)
}

func cellAt(slots []Records, slot int) Records {
	if slot < 0 || slot >= len(slots) {
		return nil
	}
	return slots[slot]
}
