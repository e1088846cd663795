package wire

import (
	"encoding/binary"
	"errors"

	"github.com/orrery/orrery/internal/schema"
)

// RequestKind is the first byte of a client's binary message.
type RequestKind byte

// The kinds of request.
const (
	Ack RequestKind = 1 + iota
	Input
	Command
	Leave
)

// Request is a client's binary message:
//
//	byte kind, uvarint ack, and for an input or a command: uvarint epoch, number and type, then the value
type Request struct {
	Kind   RequestKind
	Ack    uint64
	Epoch  uint64
	Number uint64
	Type   uint64
	Value  []byte
}

// Append writes the request.
func (r Request) Append(dst []byte) []byte {
	dst = appendNumbers(append(dst, byte(r.Kind)), r.Ack)
	if r.Kind == Ack || r.Kind == Leave {
		return dst
	}
	return append(appendNumbers(dst, r.Epoch, r.Number, r.Type), r.Value...)
}

// ReadRequest reads a request. Its Value is part of message.
func ReadRequest(message []byte) (r Request, err error) {
	if len(message) == 0 {
		return r, errors.New("it is empty")
	}
	switch r.Kind = RequestKind(message[0]); r.Kind {
	case Ack, Leave:
		if r.Value, err = readNumbers(message[1:], &r.Ack); len(r.Value) > 0 {
			err = errors.New("stray bytes follow the ack")
		}
	case Input, Command:
		r.Value, err = readNumbers(message[1:], &r.Ack, &r.Epoch, &r.Number, &r.Type)
	default:
		err = errors.New("it is not an ack, an input, a command or a leave")
	}
	return r, err
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func readNumbers(src []byte, numbers ...*uint64) (rest []byte, err error) {
	for _, p := range numbers {
		n, size := binary.Uvarint(src)
		if size == 0 {
			return nil, errCutShort
		}
		if size < 0 || n > schema.MaxNumber {
			return nil, errTooLarge
		}
		*p, src = n, src[size:]
	}
	return src, nil
}
