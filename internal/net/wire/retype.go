package wire

import "encoding/binary"

// MessageType returns the type of a notice, and whether it is a game's message.
func MessageType(reliable []byte) (messageType int, is bool) {
	tag, _ := binary.Uvarint(reliable)
	return int(tag) - 1, tag > 0
}

// Retyped returns the notice of a game's message under another number.
func Retyped(reliable []byte, messageType int) []byte {
	_, size := binary.Uvarint(reliable)
	return append(binary.AppendUvarint(nil, uint64(messageType)+1), reliable[size:]...)
}
