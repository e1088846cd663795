package wire

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

var errNoBaseline = errors.New("it is coded against a frame that the client does not have")

// View is what a client holds of a world.
type View struct {
	Layout Layout
	Epoch  uint64
	Tick   uint64
	Slots  []Records
	// ActsReceived is the highest count of acts that any frame has reported.
	ActsReceived uint64
	// NoDecode skips the chunks of each frame, so Slots stays as it is. Frames are still
	// acknowledged.
	NoDecode bool

	baselines []baseline // Older frames that the server may still use as a baseline, oldest first.
	pieces    reassembler
	pending   []slotChange     // The changes of the frame that is being read.
	packing   tick.PartsBuffer // Scratch space for the records of that frame.
}

type baseline struct {
	tick  uint64
	slots []Records
}

type slotChange struct {
	slot int
	cell Records
}

// Update describes an update that Apply has read.
type Update struct {
	HasFrame  bool   // The update had a frame of the current epoch.
	After     uint64 // The tick that the view must reach before Reliables are delivered.
	Reliables []ReliableMessage
}

// Apply applies an update from the stream. If it returns an error, the view is unchanged. An update
// with a frame of another epoch is ignored.
func (v *View) Apply(codec *Codec, update []byte) (u Update, err error) {
	var head FrameHeader
	rest := update[1:]
	switch update[0] {
	case afterFrame:
		rest, err = readNumbers(rest, &u.After)
	case nextFrame:
		rest, err = readNumbers(rest, &head.Epoch, &head.Tick)
		head.Base = v.Tick
		head.Tick += v.Tick // The update gave the number of ticks since the last frame.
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
		v.baselines = nil // A frame from the stream is the baseline from now on.
		v.commit(head, base)
	}
	return u, nil
}

// ApplyDatagram reports whether a datagram completed a newer frame. A datagram that cannot be used,
// for whatever reason, is treated as lost.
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
	v.baselines = append(v.baselines, baseline{v.Tick, v.Slots})
	v.baselines = slices.DeleteFunc(v.baselines, func(b baseline) bool { return b.tick < head.Base })
	if !v.NoDecode {
		base = slices.Clone(base)
	}
	v.commit(head, base)
	return true
}

// read decodes a frame's chunks into v.pending, and returns the slots of its baseline. It does not
// change those slots, because a hand-over refers to them as they were before the frame.
func (v *View) read(
	codec *Codec, head FrameHeader, chunks []byte,
) (base []Records, rest []byte, err error) {
	clear(v.pending)
	v.pending = v.pending[:0]
	base = v.Slots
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
	r := bitReader{src: chunks, packing: v.packing}
	defer func() { v.packing = r.packing }()
	for next := uint64(0); r.flag(); next++ {
		next += r.small(1)
		if next >= maxSlots {
			return nil, nil, errors.New("it names a slot beyond the last")
		}
		slot := int(next)
		old := cellAt(base, slot)
		if fresh := r.flag(); fresh {
			old = Records{}
		}
		neighbours := func(offset tick.Sector) Records {
			return cellAt(base, v.Layout.Neighbour(slot, offset))
		}
		cell := codec.readChunk(&r, head.Tick, old, neighbours)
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
			slots = append(slots, Records{})
		}
		slots[change.slot] = change.cell
	}
	v.Tick = head.Tick
	v.Slots = slots
	v.ActsReceived = max(v.ActsReceived, head.ActsReceived)
}

func cellAt(slots []Records, slot int) Records {
	if slot < 0 || slot >= len(slots) {
		return Records{}
	}
	return slots[slot]
}
