package codec_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/sim"
)

type (
	coins struct{ Count int }
	curse struct{ Strength int }
)

var splitTypes = sim.Types(sim.Component[coins]("coins"), sim.Component[curse]("curse"))

// splitParts returns a head and two pieces. The second lifts the curse of entity 3, and removes entity 9.
func splitParts(coder *codec.Codec) [][]byte {
	held := tick.HeldCharacter{Character: tick.Character{Entities: entity(&coins{1})}}
	held.Piece = &tick.Piece{Entities: []tick.Entity{{ID: 9}, {ID: 3, Components: []any{&curse{1}}}, {ID: 8}}}
	_, first := coder.EncodeHeld(&held)
	held.KeptPieces = 1
	held.Piece = &tick.Piece{Entities: []tick.Entity{{ID: 3, Components: []any{&coins{2}}}}, Removed: []uint64{9}}
	head, second := coder.EncodeHeld(&held)
	return [][]byte{head, first, second}
}

func TestAValueThatALaterPieceReplacedNeedNotFitTheGame(t *testing.T) {
	s := shelf{}
	data := slices.Concat(splitParts(s.build(t, splitTypes))...)
	later := s.build(t, sim.Component[coins]("coins"))
	character, err := later.DecodeCharacter(data)
	expect(t, character.Entities, err, append(entity(&coins{1}), tick.Entity{ID: 3, Components: []any{&coins{2}}}, tick.Entity{ID: 8}))
	err = codec.ShapesUsed(data, func(number int64) {
		if mismatch := later.SchemaMismatches()[number]; mismatch != nil {
			t.Error(mismatch)
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAMissingExtraOrDamagedPieceIsNoticed(t *testing.T) {
	coder := shelf{}.build(t, splitTypes)
	parts := splitParts(coder)
	whole := slices.Concat(parts...)
	damaged := [][]byte{slices.Concat(whole, parts[2])}
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		damaged = append(damaged, whole[:i], flipped)
	}
	for _, data := range damaged {
		_, err := coder.DecodeCharacter(data)
		expectError(t, err, "damaged")
	}
}

// The fuzzer gives the bodies of a head and a piece, so that it gets past their sizes and checksums.
func FuzzSplitCharacter(f *testing.F) {
	coder := shelf{}.build(f, splitTypes)
	head, piece := coder.EncodeHeld(&tick.HeldCharacter{
		Character: tick.Character{Entities: entity(&coins{1})},
		Piece:     &tick.Piece{Entities: entity(&curse{1}), Removed: []uint64{3}},
	})
	f.Add(head[6:len(head)-4], piece[6:len(piece)-4])
	part := func(start, body []byte) []byte {
		return sealed(append(binary.LittleEndian.AppendUint32(slices.Clone(start), uint32(len(body)+10)), body...))
	}
	f.Fuzz(func(_ *testing.T, headBody, pieceBody []byte) {
		data := slices.Concat(part(head[:2], headBody), part(piece[:2], pieceBody))
		_, _ = coder.DecodeCharacter(data)
		_ = codec.ShapesUsed(data, func(int64) {})
	})
}
