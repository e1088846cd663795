package wire

import "encoding/binary"

// A reliable message is a game's message or a command's result. It is encoded as a uvarint tag, a
// uvarint length and that many bytes. The tag is 0 for a result, and otherwise the message's type
// plus one.

// AppendResult appends a command's result as a reliable message. The code is empty on success.
func AppendResult(dst []byte, command uint64, code Code, reason string) []byte {
	if code == "" {
		return appendReliable(dst, 0, command, nil)
	}
	return appendReliable(dst, 0, command, []byte(string(code)+" "+reason))
}

// AppendMessage appends a game's message as a reliable message.
func AppendMessage(dst []byte, messageType int, from uint64, value []byte) []byte {
	return appendReliable(dst, uint64(messageType)+1, from, value)
}

func appendReliable(dst []byte, tag, number uint64, rest []byte) []byte {
	var buffer [binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(buffer[:0], number)
	dst = appendNumbers(dst, tag, uint64(len(head)+len(rest)))
	dst = append(dst, head...)
	return append(dst, rest...)
}

// ReliableMessage is a command's result or a game's message, as a client reads it.
type ReliableMessage struct {
	// Type is the number of the message's type, or -1 for a result.
	Type int
	// Number is the entity that the message came from, or the command that the result is for.
	Number uint64
	// Body is the message's value, or the result's code, a space and its reason. It points into the
	// update that was read.
	Body []byte
}

func readReliables(src []byte) (reliables []ReliableMessage, err error) {
	for len(src) > 0 {
		var tag, size uint64
		src, err = readNumbers(src, &tag, &size)
		if err != nil {
			return nil, err
		}
		if size > uint64(len(src)) {
			return nil, errCutShort
		}
		reliable := ReliableMessage{Type: int(min(tag, 1<<30)) - 1}
		reliable.Body, err = readNumbers(src[:size], &reliable.Number)
		if err != nil {
			return nil, err
		}
		reliables = append(reliables, reliable)
		src = src[size:]
	}
	return reliables, nil
}

// MessageType returns the type of an encoded reliable message, and whether it is a game's message
// and not a result.
func MessageType(reliable []byte) (messageType int, isMessage bool) {
	tag, _ := binary.Uvarint(reliable)
	return int(tag) - 1, tag > 0
}

// Retyped returns a copy of an encoded game's message with another type number.
func Retyped(reliable []byte, messageType int) []byte {
	_, size := binary.Uvarint(reliable)
	return append(binary.AppendUvarint(nil, uint64(messageType)+1), reliable[size:]...)
}
