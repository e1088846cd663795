package wire

import "github.com/orrery/orrery/internal/engine/prefetch"

// The first byte of the server's binary messages. All but a piece go on the stream, and are counted.
//
//	nextFrame   uvarint epoch, ticks since the last frame; chunks; notices
//	noFrame     notices
//	framePiece  uvarint epoch, tick; a byte, 4 × (pieces − 1) + index; that piece of a body
//	wholeFrame  uvarint epoch, tick; a body; notices
//	afterFrame  uvarint tick of the frame that the notices wait for; notices
//	updatePart  some bytes of a long update
//	lastPart    the rest of them
//
//	body        uvarint ticks since the baseline, acts taken, probe; a byte that counts frames; chunks
//	chunks      { 1, small(1) slots skipped, 1 bit set to empty the slot first, chunk } 0, padded to a byte
const (
	nextFrame = 1 + iota
	noFrame
	framePiece
	wholeFrame
	afterFrame
	updatePart
	lastPart
)

const (
	// MaxDatagram is the most bytes in a datagram, either way.
	MaxDatagram = 1100

	pieceSize = 1080 // of every piece of a body but the last, so that one that was cut short is known for it
	maxPieces = 4
)

// NoFrame starts an update that has only notices.
func NoFrame() []byte { return []byte{noFrame} }

// AfterFrame starts an update whose notices wait until the client has the frame of that tick, or a later one.
func AfterFrame(tick uint64) []byte { return appendNumbers([]byte{afterFrame}, tick) }

// IsUpdate reports whether a message on the server's stream is an update.
func IsUpdate(message []byte) bool {
	return len(message) > 0 && (HasFrame(message) || message[0] == noFrame || message[0] == afterFrame)
}

// HasFrame reports whether an update has a frame.
func HasFrame(update []byte) bool { return update[0] == nextFrame || update[0] == wholeFrame }

// FrameHeader says which frame a message holds, and what the server has heard from its client.
type FrameHeader struct {
	Epoch, Tick  uint64
	Base         uint64 // the tick of the frame that it is coded against, or 0 for the empty view
	ActsReceived uint64 // how many of this connection's inputs and commands have come
	Ping         uint64 // the number of a probe that has come since the last frame, or 0
	Count        byte   // goes up by one with each frame, so that loss can be told from skipping
}

// Frame puts chunks together for one client. The zero value is ready, and so is one that has been Reset. The messages
// that it returns are good until the next is asked for.
type Frame struct {
	FrameHeader
	bits         Bits
	nextSlot     int
	packet, body []byte
}

// Reset starts another frame.
func (f *Frame) Reset(head FrameHeader) {
	f.FrameHeader, f.nextSlot = head, 0
	f.bits.Reset()
}

// AddToPrefetch adds the memory that the next frame will go to.
func (f *Frame) AddToPrefetch(l *prefetch.List) {
	f.bits.AddToPrefetch(l)
	prefetch.AddRoom(l, f.packet)
}

// Add copies a chunk from the bits it was written to. Slots come in ascending order.
func (f *Frame) Add(slot int, fresh bool, from *Bits, chunk Span) {
	f.bits.flag(true)
	f.bits.small(uint64(slot-f.nextSlot), 1)
	f.bits.flag(fresh)
	f.bits.copySpan(from, chunk)
	f.nextSlot = slot + 1
}

// Finish follows the last chunk.
func (f *Frame) Finish() { f.bits.flag(false) }

// ShortUpdate returns the shortest update, up to where its notices go. The baseline must be the last frame that was sent.
func (f *Frame) ShortUpdate() []byte {
	f.packet = f.bits.appendTo(appendNumbers(append(f.packet[:0], nextFrame), f.Epoch, f.Tick-f.Base))
	return f.packet
}

// FullUpdate returns the update with all of its head, up to where its notices go.
func (f *Frame) FullUpdate() []byte {
	f.packet = f.appendBody(appendNumbers(append(f.packet[:0], wholeFrame), f.Epoch, f.Tick))
	return f.packet
}

// SendDatagrams sends the frame as datagrams, unless it would take too many.
func (f *Frame) SendDatagrams(send func(datagram []byte)) (sent bool) {
	f.body = f.appendBody(f.body[:0])
	pieces := (len(f.body) + pieceSize - 1) / pieceSize
	if pieces > maxPieces {
		return false
	}
	for i := range pieces {
		f.packet = append(appendNumbers(append(f.packet[:0], framePiece), f.Epoch, f.Tick), byte(maxPieces*(pieces-1)+i))
		f.packet = append(f.packet, f.body[i*pieceSize:min((i+1)*pieceSize, len(f.body))]...)
		send(f.packet)
	}
	return true
}

func (f *Frame) appendBody(dst []byte) []byte {
	return f.bits.appendTo(append(appendNumbers(dst, f.Tick-f.Base, f.ActsReceived, f.Ping), f.Count))
}

// readBody fills in the rest of a head that has its tick, and returns the chunks.
func (h *FrameHeader) readBody(body []byte) (chunks []byte, err error) {
	var back uint64
	chunks, err = readNumbers(body, &back, &h.ActsReceived, &h.Ping)
	switch {
	case err != nil:
		return nil, err
	case len(chunks) == 0:
		return nil, errCutShort
	case back > h.Tick:
		return nil, errNoBaseline
	}
	h.Base, h.Count = h.Tick-back, chunks[0]
	return chunks[1:], nil
}
