package wire

import "github.com/orrery/orrery/internal/engine/prefetch"

// These are the first bytes of the server's binary messages. A framePiece is a datagram. The others
// go on the stream, and the client acknowledges them by count.
//
//	nextFrame   uvarint epoch, ticks since the last frame; chunks; reliable messages
//	noFrame     reliable messages
//	framePiece  uvarint epoch, tick; a byte, 4 × (pieces − 1) + index; that piece of a body
//	wholeFrame  uvarint epoch, tick; a body; reliable messages
//	afterFrame  uvarint tick of the frame that the messages wait for; reliable messages
//	updatePart  some bytes of a long update
//	lastPart    the last bytes of a long update
//
//	body        uvarint ticks since the baseline, acts received, ping; a byte that counts frames; chunks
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
	// MaxDatagram is the size limit of a datagram in either direction, in bytes.
	MaxDatagram = 1100

	// pieceSize is the exact size of every piece of a body but the last, so that a truncated piece
	// can be detected.
	pieceSize = 1080
	maxPieces = 4
)

// NoFrame starts an update that has only reliable messages.
func NoFrame() []byte { return []byte{noFrame} }

// AfterFrame starts an update whose reliable messages the client holds back until it has the frame
// of that tick, or a later one.
func AfterFrame(tick uint64) []byte { return appendNumbers([]byte{afterFrame}, tick) }

// IsUpdate reports whether a message on the server's stream is an update.
func IsUpdate(message []byte) bool {
	if len(message) == 0 {
		return false
	}
	return HasFrame(message) || message[0] == noFrame || message[0] == afterFrame
}

// HasFrame reports whether an update has a frame.
func HasFrame(update []byte) bool { return update[0] == nextFrame || update[0] == wholeFrame }

// FrameHeader identifies a frame, and says what the server has received from the client.
type FrameHeader struct {
	Epoch, Tick uint64
	// Base is the tick of the baseline, the frame that this one is a delta against. It is 0 for the
	// empty view.
	Base uint64
	// ActsReceived is how many inputs and commands have arrived on this connection.
	ActsReceived uint64
	// Ping echoes a ping that has arrived since the last frame, or is 0.
	Ping uint64
	// Count goes up by one with each frame, so that the client can tell a lost frame from a tick
	// that the server skipped.
	Count byte
}

// Frame builds one client's frame out of chunks. Call Reset, then Add for each chunk, then Finish,
// and then one of ShortUpdate, FullUpdate and SendDatagrams. The bytes that those produce are valid
// until the next such call. The zero value is ready to use.
type Frame struct {
	FrameHeader
	bits         Bits
	nextSlot     int
	packet, body []byte
}

// Reset starts another frame.
func (f *Frame) Reset(head FrameHeader) {
	f.FrameHeader = head
	f.nextSlot = 0
	f.bits.Reset()
}

// AddToPrefetch adds the memory that the next frame will be written to.
func (f *Frame) AddToPrefetch(l *prefetch.List) {
	f.bits.AddToPrefetch(l)
	prefetch.AddRoom(l, f.packet)
}

// Add copies a chunk from the buffer that it was written to. Slots must be added in ascending
// order. If fresh is set, the client empties the slot before it applies the chunk.
func (f *Frame) Add(slot int, fresh bool, from *Bits, chunk Span) {
	f.bits.flag(true)
	f.bits.small(uint64(slot-f.nextSlot), 1)
	f.bits.flag(fresh)
	f.bits.copySpan(from, chunk)
	f.nextSlot = slot + 1
}

// Finish ends the list of chunks.
func (f *Frame) Finish() { f.bits.flag(false) }

// ShortUpdate returns an update with the shortest header, to which the caller may append reliable
// messages. The baseline must be the last frame that was sent.
func (f *Frame) ShortUpdate() []byte {
	header := appendNumbers(append(f.packet[:0], nextFrame), f.Epoch, f.Tick-f.Base)
	f.packet = f.bits.appendTo(header)
	return f.packet
}

// FullUpdate returns an update with the whole header, to which the caller may append reliable
// messages.
func (f *Frame) FullUpdate() []byte {
	f.packet = f.appendBody(appendNumbers(append(f.packet[:0], wholeFrame), f.Epoch, f.Tick))
	return f.packet
}

// SendDatagrams sends the frame as datagrams. It sends nothing, and returns false, if that would
// take more than maxPieces.
func (f *Frame) SendDatagrams(send func(datagram []byte)) (sent bool) {
	f.body = f.appendBody(f.body[:0])
	pieces := (len(f.body) + pieceSize - 1) / pieceSize
	if pieces > maxPieces {
		return false
	}
	for i := range pieces {
		f.packet = appendNumbers(append(f.packet[:0], framePiece), f.Epoch, f.Tick)
		f.packet = append(f.packet, byte(maxPieces*(pieces-1)+i))
		f.packet = append(f.packet, f.body[i*pieceSize:min((i+1)*pieceSize, len(f.body))]...)
		send(f.packet)
	}
	return true
}

func (f *Frame) appendBody(dst []byte) []byte {
	dst = appendNumbers(dst, f.Tick-f.Base, f.ActsReceived, f.Ping)
	return f.bits.appendTo(append(dst, f.Count))
}

// readBody fills in the rest of a header whose Tick is already set, and returns the chunks.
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
	h.Base = h.Tick - back
	h.Count = chunks[0]
	return chunks[1:], nil
}
