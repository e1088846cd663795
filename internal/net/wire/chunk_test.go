package wire

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Each costs the sender a few bits, and the reader a copy of a record of any size.
func TestRepeatedHandOverIsRefusedBeforeItIsCopiedOverAndOver(t *testing.T) {
	codec := NewCodec(&schema.Manifest{})
	record := []tick.Record{{ID: 7, Origin: tick.Sector{X: 1}}}
	origin := leafOf(record)
	next := leafOf(slices.Repeat(record, 1000))
	var b Bits
	codec.WriteChunk(&b, 1, Records{}, next, func(tick.Sector) Records { return origin })
	var r bitReader
	for _, word := range b.words {
		r.src = binary.LittleEndian.AppendUint64(r.src, word)
	}
	read := 0
	codec.readChunk(&r, 1, Records{}, func(tick.Sector) Records {
		read++
		return origin
	})
	if r.err == nil || read != 2 {
		t.Errorf("%d hand-overs were read, with the error %v", read, r.err)
	}
}
