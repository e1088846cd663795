package wire

import (
	"bytes"
	"slices"
)

// maxPartialFrames is how many frames may wait for more of their pieces. Datagrams seldom overtake more than one frame.
const maxPartialFrames = 4

// reassembler puts frames together from datagrams, which may be lost, doubled, reordered or cut.
type reassembler []partialFrame

type partialFrame struct {
	tick  uint64
	parts [][]byte
}

// add takes what follows a datagram's tick, and returns the frame's body if that was the last of it to come.
func (r *reassembler) add(tick uint64, piece []byte) (body []byte) {
	if len(piece) < 2 {
		return nil
	}
	count, index, part := int(piece[0]/maxPieces)+1, int(piece[0]%maxPieces), piece[1:]
	switch {
	case count > maxPieces, index >= count, index < count-1 && len(part) != pieceSize:
		return nil
	case count == 1:
		return part
	}
	at := slices.IndexFunc(*r, func(u partialFrame) bool { return u.tick == tick && len(u.parts) == count })
	if at < 0 {
		*r = append((*r)[max(len(*r)+1-maxPartialFrames, 0):], partialFrame{tick, make([][]byte, count)})
		at = len(*r) - 1
	}
	parts := (*r)[at].parts
	parts[index] = slices.Clone(part)
	if slices.ContainsFunc(parts, func(p []byte) bool { return p == nil }) {
		return nil
	}
	return bytes.Join(parts, nil)
}
