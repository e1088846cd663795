package wire_test

import (
	"bytes"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
)

func TestPartsMakeTheUpdateThatWasSplit(t *testing.T) {
	var parts wire.Parts
	for _, size := range []int{wire.PartSize + 1, 2 * wire.PartSize, 2*wire.PartSize + 1} {
		update := append(wire.NoFrame(), bytes.Repeat([]byte("abc"), size)...)[:size]
		var joined []byte
		wire.Split(update, func(part []byte) {
			if !wire.IsPart(part) || len(part) > 1+wire.PartSize || joined != nil {
				t.Fatalf("of %d bytes, a part had %d, after an update of %d", size, len(part), len(joined))
			}
			joined, _ = parts.Add(part)
		})
		if !bytes.Equal(joined, update) {
			t.Errorf("of %d bytes, got %d", size, len(joined))
		}
	}
}

func TestPartsThatMakeNoUpdateAreAnError(t *testing.T) {
	for _, whole := range []string{"", "{}", "\x06"} {
		wire.Split([]byte(whole), func(part []byte) {
			if _, err := new(wire.Parts).Add(part); err == nil {
				t.Errorf("%q was taken", whole)
			}
		})
	}
}
