package wire

import (
	"bytes"
	"slices"
)

// maxPartialFrames is how many frames may wait for missing pieces. A datagram seldom overtakes more
// than one frame.
const maxPartialFrames = 4

// reassembler puts frames together from datagrams, which may be lost, duplicated, reordered or
// truncated.
type reassembler []partialFrame

// partialFrame is a frame of which some pieces have arrived. The missing ones are nil.
type partialFrame struct {
	tick  uint64
	parts [][]byte
}

// add takes the bytes that follow a datagram's tick. It returns the frame's body if this piece
// completes it, and otherwise nil.
func (r *reassembler) add(tick uint64, piece []byte) (body []byte) {
	if len(piece) < 2 {
		return nil
	}
	count := int(piece[0]/maxPieces) + 1
	index := int(piece[0] % maxPieces)
	part := piece[1:]
	switch {
	case count > maxPieces, index >= count, index < count-1 && len(part) != pieceSize:
		return nil
	case count == 1:
		return part
	}
	at := slices.IndexFunc(*r, func(f partialFrame) bool {
		return f.tick == tick && len(f.parts) == count
	})
	if at < 0 {
		excess := max(len(*r)+1-maxPartialFrames, 0)
		*r = append((*r)[excess:], partialFrame{tick, make([][]byte, count)})
		at = len(*r) - 1
	}
	parts := (*r)[at].parts
	parts[index] = slices.Clone(part)
	if slices.ContainsFunc(parts, func(p []byte) bool { return p == nil }) {
		return nil
	}
	return bytes.Join(parts, nil)
}
