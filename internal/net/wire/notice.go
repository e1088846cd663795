package wire

import "encoding/binary"

// A notice is a uvarint tag, a uvarint length and that many bytes.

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

func readNotices(src []byte) (notices []Notice, err error) {
	for len(src) > 0 {
		var tag, size uint64
		src, err = readNumbers(src, &tag, &size)
		if err != nil {
			return nil, err
		}
		if size > uint64(len(src)) {
			return nil, errCutShort
		}
		notice := Notice{Type: int(min(tag, 1<<30)) - 1}
		notice.Body, err = readNumbers(src[:size], &notice.Number)
		if err != nil {
			return nil, err
		}
		notices, src = append(notices, notice), src[size:]
	}
	return notices, nil
}
