package wire

import (
	"encoding/binary"
	"errors"

	"github.com/orrery/orrery/internal/engine/schema"
)

// RequestKind is the first byte of a client's binary message.
type RequestKind byte

// These are the kinds of request. Inputs and commands are together called acts.
const (
	Ack RequestKind = 1 + iota
	Input
	Command
	Leave

	timed = 16 // This is added to the kind of an act that has For and Seen.
)

// Request is a client's binary message:
//
//	byte kind, uvarint ack
//	for an ack: uvarint number of its ping, or 0
//	for an act: uvarint epoch, number and type; if it is timed, uvarint for and seen; then the value
type Request struct {
	Kind      RequestKind
	Ack       uint64 // How many updates the client has received on this connection.
	Epoch     uint64
	Number    uint64
	Type      uint64
	For, Seen uint64 // See tick.Act.
	Value     []byte
}

// IsAct reports whether a client's message says that it is an input or a command.
func IsAct(message []byte) bool {
	if len(message) == 0 {
		return false
	}
	kind := RequestKind(message[0]) &^ timed
	return kind == Input || kind == Command
}

// Append writes the request.
func (r Request) Append(dst []byte) []byte {
	switch {
	case r.Kind == Leave:
		return appendNumbers(append(dst, byte(r.Kind)), r.Ack)
	case r.Kind == Ack:
		return appendNumbers(append(dst, byte(r.Kind)), r.Ack, r.Number)
	case r.For == 0 && r.Seen == 0:
		dst = appendNumbers(append(dst, byte(r.Kind)), r.Ack, r.Epoch, r.Number, r.Type)
	default:
		dst = append(dst, byte(r.Kind+timed))
		dst = appendNumbers(dst, r.Ack, r.Epoch, r.Number, r.Type, r.For, r.Seen)
	}
	return append(dst, r.Value...)
}

// ReadRequest decodes a request. Its Value points into message.
func ReadRequest(message []byte) (r Request, err error) {
	if len(message) == 0 {
		return r, errors.New("it is empty")
	}
	r.Kind = RequestKind(message[0])
	switch r.Kind {
	case Leave:
		r.Value, err = readNumbers(message[1:], &r.Ack)
	case Ack:
		r.Value, err = readNumbers(message[1:], &r.Ack, &r.Number)
	case Input, Command:
		r.Value, err = readNumbers(message[1:], &r.Ack, &r.Epoch, &r.Number, &r.Type)
	case Input + timed, Command + timed:
		r.Kind -= timed
		r.Value, err = readNumbers(message[1:],
			&r.Ack, &r.Epoch, &r.Number, &r.Type, &r.For, &r.Seen)
	default:
		err = errors.New("it is not an ack, an input, a command or a leave")
	}
	if !IsAct(message) && len(r.Value) > 0 {
		err = errors.New("stray bytes follow the ack")
	}
	return r, err
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// readNumbers reads one uvarint into each pointer. It refuses numbers that JavaScript cannot hold.
func readNumbers(src []byte, numbers ...*uint64) (rest []byte, err error) {
	for _, p := range numbers {
		n, size := binary.Uvarint(src)
		if size == 0 {
			return nil, errCutShort
		}
		if size < 0 || n > schema.MaxNumber {
			return nil, errTooLarge
		}
		*p = n
		src = src[size:]
	}
	return src, nil
}
