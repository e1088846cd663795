package memory

import (
	"bytes"
	"slices"

	"github.com/orrery/orrery/internal/storage/store"
)

// storedCharacter is a character whose Data does not include its pieces.
type storedCharacter struct {
	store.Character
	pieces [][]byte
}

// after returns what a commit makes of a character. It reports false for a conflict.
func (c storedCharacter) after(write store.Character) (storedCharacter, bool) {
	if write.Version != c.Version+1 || write.KeptPieces != 0 && write.KeptPieces != len(c.pieces) {
		return c, false
	}
	pieces := slices.Clip(c.pieces[:write.KeptPieces])
	if len(write.Piece) > 0 {
		pieces = append(pieces, write.Piece)
	}
	write.KeptPieces = 0
	write.Piece = nil
	return storedCharacter{write, pieces}, true
}

// joined returns a character as it is read.
func (c storedCharacter) joined() store.Character {
	if len(c.pieces) > 0 {
		c.Data = slices.Concat(c.Data, bytes.Join(c.pieces, nil))
	}
	return c.Character
}
