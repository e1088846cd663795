package transport

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/gobwas/ws"
)

// A WebSocket frame is a header and a payload. This is the header:
//
//	byte 0     final (1 bit), reserved (3), opcode (4)
//	byte 1     masked (1 bit), length (7); 126 and 127 mean that the length follows
//	0, 2 or 8  length, big-endian
//	0 or 4     mask, from clients only
//
// Headers are coded here because gobwas/ws does it through io.Reader and io.Writer, which block or
// allocate.
const (
	finalBit  = 0x80
	maskedBit = 0x80
	length16  = 126
	length64  = 127

	maxReason = ws.MaxControlFramePayloadSize - 2
)

// appendHeader appends the header of a final, unmasked frame.
func appendHeader(b []byte, op ws.OpCode, length int) []byte {
	b = append(b, finalBit|byte(op))
	switch {
	case length < length16:
		return append(b, byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, length16), uint16(length))
	default:
		return binary.BigEndian.AppendUint64(append(b, length64), uint64(length))
	}
}

// headerSize returns the size of the header that starts with b. If b is too short to tell, it
// returns the minimum.
func headerSize(b []byte) int {
	size := ws.MinHeaderSize
	if len(b) < size {
		return size
	}
	if b[1]&maskedBit != 0 {
		size += 4
	}
	switch b[1] &^ maskedBit {
	case length16:
		size += 2
	case length64:
		size += 8
	}
	return size
}

// decodeHeader decodes a whole header. ok is false if the length is out of range or not in its
// shortest form.
func decodeHeader(b []byte) (h ws.Header, ok bool) {
	h = ws.Header{
		Fin:    b[0]&finalBit != 0,
		Rsv:    b[0] >> 4 & 7,
		OpCode: ws.OpCode(b[0] & 15),
		Masked: b[1]&maskedBit != 0,
		Length: int64(b[1] &^ maskedBit),
	}
	if h.Masked {
		h.Mask = [4]byte(b[len(b)-4:])
	}
	switch h.Length {
	case length16:
		h.Length = int64(binary.BigEndian.Uint16(b[2:]))
		return h, h.Length >= length16
	case length64:
		h.Length = int64(binary.BigEndian.Uint64(b[2:]))
		return h, h.Length > math.MaxUint16
	}
	return h, true
}

// validStatus reports whether a close frame may carry status. ws.CheckCloseFrameData will not do:
// it refuses the registered 1012 to 1014 and takes 5000 and above.
func validStatus(status int) bool {
	return 1000 <= status && status <= 1003 ||
		1007 <= status && status <= 1014 ||
		3000 <= status && status <= 4999
}

// closePayload returns a valid payload for a close frame, correcting the status and the reason if
// necessary. A browser hides the reason of an invalid one.
func closePayload(status int, reason string) []byte {
	if !validStatus(status) {
		status = int(ws.StatusInternalServerError)
	}
	reason = strings.ToValidUTF8(reason, string(utf8.RuneError))
	if len(reason) > maxReason {
		end := maxReason
		for !utf8.RuneStart(reason[end]) {
			end--
		}
		reason = reason[:end]
	}
	return ws.NewCloseFrameBody(ws.StatusCode(status), reason)
}
