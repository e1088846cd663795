package wire

import "encoding/binary"

// A notice is a uvarint tag, a uvarint length and that many bytes.

// AppendResult appends the notice of a command's result. The code is empty on success.
func AppendResult(dst []byte, command uint64, code Code, reason string) []byte {
	if code == "" {
		return appendReliable(dst, 0, command, nil)
	}
	return appendReliable(dst, 0, command, []byte(string(code)+" "+reason))
}

// AppendMessage appends the notice of a game's message.
func AppendMessage(dst []byte, messageType int, from uint64, value []byte) []byte {
	return appendReliable(dst, uint64(messageType)+1, from, value)
}

func appendReliable(dst []byte, tag, number uint64, rest []byte) []byte {
	var buffer [binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(buffer[:0], number)
	return append(append(appendNumbers(dst, tag, uint64(len(head)+len(rest))), head...), rest...)
}

// ReliableMessage is a result or a message, as a client reads it.
type ReliableMessage struct {
	Type   int    // of the message, or -1 for a result
	Number uint64 // the entity that the message came from, or the command that the result is for
	Body   []byte // the message's value or the result's code, a space and its reason; it is part of the update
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
		reliables, src = append(reliables, reliable), src[size:]
	}
	return reliables, nil
}
