package wire

import (
	"bytes"
	"slices"
)

// maxUnfinished is how many frames may wait for more of their pieces. Datagrams seldom overtake more than one frame.
const maxUnfinished = 4

// pieces puts frames together from datagrams, which may be lost, doubled, reordered or cut.
type pieces []unfinished

type unfinished struct {
	tick  uint64
	parts [][]byte
}

// add takes what follows a datagram's tick, and returns the frame's body if that was the last of it to come.
func (ps *pieces) add(tick uint64, piece []byte) (body []byte) {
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
	at := slices.IndexFunc(*ps, func(u unfinished) bool { return u.tick == tick && len(u.parts) == count })
	if at < 0 {
		*ps = append((*ps)[max(len(*ps)+1-maxUnfinished, 0):], unfinished{tick, make([][]byte, count)})
		at = len(*ps) - 1
	}
	parts := (*ps)[at].parts
	parts[index] = slices.Clone(part)
	if slices.ContainsFunc(parts, func(p []byte) bool { return p == nil }) {
		return nil
	}
	return bytes.Join(parts, nil)
}
