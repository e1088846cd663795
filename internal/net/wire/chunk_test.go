package wire

import (
	"encoding/binary"
	"testing"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Each costs the sender a few bits, and the reader a copy of a record of any size.
func TestRepeatedHandOverIsRefusedBeforeItIsCopiedOverAndOver(t *testing.T) {
	codec := NewCodec(&schema.Manifest{})
	origin := Records{{ID: 7, Origin: tick.Sector{X: 1}}}
	var next Records
	for range 1000 {
		next = append(next, origin[0])
	}
	var b Bits
	codec.WriteChunk(&b, 1, nil, next, func(tick.Sector) Records { return origin })
	var r bitReader
	for _, word := range b.words {
		r.src = binary.LittleEndian.AppendUint64(r.src, word)
	}
	read := 0
	codec.readChunk(&r, 1, nil, func(tick.Sector) Records {
		read++
		return origin
	})
	if r.err == nil || read != 2 {
		t.Errorf("%d hand-overs were read, with the error %v", read, r.err)
	}
}
