package transport

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gobwas/ws"
)

// parser turns a client's bytes into messages and control frames, with the same result however the
// bytes are split. It copies only payloads that arrive in pieces. Its buffers grow with the bytes
// that have arrived, and not with the length that a header announces.
type parser struct {
	maxMessage int
	done       bool // A close frame or a violation has been seen, so the rest is ignored.

	head    [ws.MaxHeaderSize]byte
	headLen int       // How many bytes of head are filled.
	inFrame bool      // The header is complete and the payload is not.
	frame   ws.Header // The header of the current frame.
	got     int       // How many bytes of its payload have arrived.

	kind    ws.OpCode // The type of the unfinished message, or zero if there is none.
	message []byte    // The unfinished message, of at most maxMessage bytes.
	control []byte    // An unfinished control frame, which may come between fragments.
}

// emitter is given each whole message and control frame, and OpContinuation for each fragment that
// neither adds to its message nor ends it. The payload is valid only during the call.
type emitter func(op ws.OpCode, payload []byte) *violation

// feed parses data, which it unmasks in place and does not keep.
func (p *parser) feed(data []byte, emit emitter) (v *violation) {
	for len(data) > 0 && !p.done && v == nil {
		if !p.inFrame {
			data, v = p.takeHeader(data)
		}
		if p.inFrame {
			data, v = p.takePayload(data, emit)
		}
	}
	if v != nil {
		*p = parser{done: true}
	}
	return v
}

func (p *parser) takeHeader(data []byte) (rest []byte, v *violation) {
	for {
		size := headerSize(p.head[:p.headLen])
		if p.headLen == size {
			p.headLen = 0
			return data, p.begin(p.head[:size])
		}
		if len(data) == 0 {
			return nil, nil
		}
		n := copy(p.head[p.headLen:size], data)
		p.headLen += n
		data = data[n:]
	}
}

// begin checks a complete header, and starts its frame.
func (p *parser) begin(header []byte) *violation {
	h, ok := decodeHeader(header)
	if !ok {
		return &violation{ws.StatusProtocolError, "malformed frame length"}
	}
	state := ws.StateServerSide
	if p.kind != 0 {
		state |= ws.StateFragmented
	}
	if err := ws.CheckHeader(h, state); err != nil {
		return &violation{ws.StatusProtocolError, err.Error()}
	}
	if h.OpCode.IsData() {
		if h.Length > int64(p.maxMessage-len(p.message)) {
			reason := fmt.Sprintf("a message may have at most %d bytes", p.maxMessage)
			return &violation{ws.StatusMessageTooBig, reason}
		}
		if p.kind == 0 {
			p.kind = h.OpCode
		}
	}
	p.frame = h
	p.got = 0
	p.inFrame = true
	return nil
}

func (p *parser) takePayload(data []byte, emit emitter) (rest []byte, v *violation) {
	n := min(len(data), int(p.frame.Length)-p.got)
	payload, rest := data[:n], data[n:]
	ws.Cipher(payload, p.frame.Mask, p.got)
	p.got += n
	p.inFrame = p.got < int(p.frame.Length)

	op, pieces := p.kind, &p.message
	if p.frame.OpCode.IsControl() {
		op, pieces = p.frame.OpCode, &p.control
	}
	if p.inFrame || !p.frame.Fin {
		if p.frame.Length == 0 {
			return rest, emit(ws.OpContinuation, nil)
		}
		*pieces = append(*pieces, payload...)
		return rest, nil
	}
	if len(*pieces) > 0 {
		payload = append(*pieces, payload...)
		*pieces = nil
	}
	if op.IsData() {
		p.kind = 0
	}
	if v := checkPayload(op, payload); v != nil {
		return nil, v
	}
	p.done = op == ws.OpClose
	// The payload is clipped so that an append to it cannot overwrite the next frame.
	return rest, emit(op, slices.Clip(payload))
}

func checkPayload(op ws.OpCode, payload []byte) *violation {
	switch {
	case op == ws.OpText && !utf8.Valid(payload):
		return &violation{ws.StatusInvalidFramePayloadData, "text is not UTF-8"}
	case op != ws.OpClose || len(payload) == 0:
		return nil
	case len(payload) == 1 || !validStatus(int(binary.BigEndian.Uint16(payload))):
		return &violation{ws.StatusProtocolError, "invalid close status"}
	case !utf8.Valid(payload[2:]):
		return &violation{ws.StatusInvalidFramePayloadData, "close reason is not UTF-8"}
	}
	return nil
}
