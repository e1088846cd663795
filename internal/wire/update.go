package wire

import (
	"encoding/binary"
	"errors"

	"github.com/orrery/orrery/internal/tick"
)

// An update:
//
//	byte 1, uvarint epoch, uvarint ticks since the last update
//	{ 1, small(1) slots skipped, 1 bit set to empty the slot first, chunk } 0, padded to a byte
//	notices, each a uvarint tag, a uvarint length and that many bytes
//
// An update with no frame is byte 2, then notices.
const (
	updateByte  = 1
	noticesByte = 2
)

// NoFrame starts an update that has only notices.
func NoFrame() []byte { return []byte{noticesByte} }

// UpdateWriter puts chunks together into an update. The zero value is ready, and can be used again after Finish.
type UpdateWriter struct {
	bits     Bits
	nextSlot int
}

// Add copies a chunk from the bits it was written to. Slots come in ascending order.
func (u *UpdateWriter) Add(slot int, fresh bool, from *Bits, chunk Span) {
	u.bits.flag(true)
	u.bits.small(uint64(slot-u.nextSlot), 1)
	u.bits.flag(fresh)
	u.bits.copySpan(from, chunk)
	u.nextSlot = slot + 1
}

// Finish appends the update, up to where its notices go.
func (u *UpdateWriter) Finish(dst []byte, epoch, ticks uint64) []byte {
	u.bits.flag(false)
	dst = u.bits.appendTo(appendNumbers(append(dst, updateByte), epoch, ticks))
	u.bits.Reset()
	u.nextSlot = 0
	return dst
}

// AppendResult appends the notice of a command's result. The code is empty on success.
func AppendResult(dst []byte, command uint64, code Code, reason string) []byte {
	if code == "" {
		return appendNotice(dst, 0, command, nil)
	}
	return appendNotice(dst, 0, command, []byte(string(code)+" "+reason))
}

// AppendMessage appends the notice of a game's message.
func AppendMessage(dst []byte, messageType int, from uint64, value []byte) []byte {
	return appendNotice(dst, uint64(messageType)+1, from, value)
}

func appendNotice(dst []byte, tag, number uint64, rest []byte) []byte {
	var buffer [binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(buffer[:0], number)
	return append(append(appendNumbers(dst, tag, uint64(len(head)+len(rest))), head...), rest...)
}

// Notice is a result or a message, as a client reads it.
type Notice struct {
	Type   int    // of the message, or -1 for a result
	Number uint64 // the entity that the message came from, or the command that the result is for
	Body   []byte // the message's value or the result's code, a space and its reason; it is part of the update
}

// View is what a client holds of a world.
type View struct {
	Layout Layout
	Epoch  uint64
	Tick   uint64
	Slots  []Cell

	pending []slotChange
}

type slotChange struct {
	slot int
	cell Cell
}

// IsUpdate reports whether a server's message is an update.
func IsUpdate(message []byte) bool {
	return len(message) > 0 && (message[0] == updateByte || message[0] == noticesByte)
}

// HasFrame reports whether an update has a frame.
func HasFrame(update []byte) bool { return update[0] == updateByte }

// Apply reads an update into the view, whole or not at all. current is false if it has no frame of this epoch.
func (v *View) Apply(codec *Codec, update []byte) (notices []Notice, current bool, err error) {
	if !HasFrame(update) {
		notices, err = readNotices(update[1:])
		return notices, false, err
	}
	var epoch, ticks uint64
	rest, err := readNumbers(update[1:], &epoch, &ticks)
	if err != nil || epoch != v.Epoch {
		return nil, false, err
	}
	r := bitReader{src: rest}
	v.readChunks(codec, &r, v.Tick+ticks)
	if err = r.err; err == nil {
		notices, err = readNotices(r.rest())
	}
	if err != nil {
		return nil, false, err
	}
	v.Tick += ticks
	for _, change := range v.pending {
		for len(v.Slots) <= change.slot {
			v.Slots = append(v.Slots, nil)
		}
		v.Slots[change.slot] = change.cell
	}
	return notices, true, nil
}

// readChunks leaves the slots alone, since a hand-over refers to them as they were.
func (v *View) readChunks(codec *Codec, r *bitReader, now uint64) {
	clear(v.pending)
	v.pending = v.pending[:0]
	for next := uint64(0); r.flag(); next++ {
		if next += r.small(1); next >= maxSlots {
			r.fail(errors.New("it names a slot beyond the last"))
			return
		}
		slot := int(next)
		base := v.cell(slot)
		if fresh := r.flag(); fresh {
			base = nil
		}
		cell := codec.readChunk(r, now, base, func(offset tick.Sector) Cell { return v.cell(v.Layout.Neighbour(slot, offset)) })
		v.pending = append(v.pending, slotChange{slot, cell})
	}
}

func (v *View) cell(slot int) Cell {
	if slot < 0 || slot >= len(v.Slots) {
		return nil
	}
	return v.Slots[slot]
}

func readNotices(src []byte) (notices []Notice, err error) {
	for len(src) > 0 {
		var tag, size uint64
		if src, err = readNumbers(src, &tag, &size); err != nil {
			return nil, err
		}
		if size > uint64(len(src)) {
			return nil, errCutShort
		}
		notice := Notice{Type: int(min(tag, 1<<30)) - 1}
		if notice.Body, err = readNumbers(src[:size], &notice.Number); err != nil {
			return nil, err
		}
		notices, src = append(notices, notice), src[size:]
	}
	return notices, nil
}
