package wire

import (
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
)

// readerOf returns a reader of what has been written.
func readerOf(b *Bits) *bitReader { return &bitReader{src: b.appendTo(nil)} }

func TestAnyTrackArrivesExactlyAfterAnyOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	// number returns one of any length up to some bits, which is often 0 or a multiple of a grain.
	number := func(bits int) int64 {
		n := r.Int64N(1<<r.IntN(bits+1)) >> r.IntN(2) * int64(1-2*r.IntN(2))
		return n &^ (1<<r.IntN(8) - 1)
	}
	track := func(at uint64) tick.Track {
		return tick.NewTrack(number(48), number(31), number(31)*r.Int64N(2), at)
	}
	for range 50_000 {
		then := uint64(max(number(40), 1))
		now := then + uint64(max(number(20), 1))
		old, next := track(then), track(now)
		var b Bits
		writeTrack(&b, now, old, next)
		reader := readerOf(&b)
		if got := readTrack(reader, now, old); got != next || reader.err != nil || reader.at != b.count {
			t.Fatalf("at %d, %+v after %+v is read as %+v, %v", now, next, old, got, reader.err)
		}
	}
}
