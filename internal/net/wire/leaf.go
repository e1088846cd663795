package wire

import (
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// These are the orders of the codes that Bits.small writes, chosen to suit typical values.
const (
	numberOrder = 3
	lengthOrder = 3
	rateOrder   = 12
)

// writeLeaf writes the change from the first value of before to the first value of after, and
// returns the remaining values of each. A leaf is one field of a component, as the schema flattens
// it.
func writeLeaf(
	b *Bits, coding schema.Coding, now uint64, before, after tick.Values,
) (restBefore, restAfter tick.Values) {
	var old, next tick.Value
	switch coding {
	case schema.AsTrack:
		old, before = before.Track()
		next, after = after.Track()
		if b.flag(next != old) {
			writeTrack(b, now, old, next)
		}
	case schema.AsBytes:
		var oldBytes, bytes string
		oldBytes, before = before.Bytes()
		bytes, after = after.Bytes()
		if b.flag(bytes != oldBytes) {
			b.small(uint64(len(bytes)), lengthOrder)
			for i := range len(bytes) {
				b.put(uint64(bytes[i]), 8)
			}
		}
	default:
		old, before = before.Number()
		next, after = after.Number()
		// A boolean needs no more than the bit that says that it changed.
		if b.flag(next != old) && coding == schema.AsNumber {
			b.signedSmall(next.N-old.N, numberOrder)
		}
	}
	return before, after
}

// readLeaf reads the change to the first value of before, and appends the new value to after. It
// returns the remaining values of before.
func readLeaf(
	r *bitReader, coding schema.Coding, now uint64, before tick.Values, after *tick.PartsBuffer,
) (rest tick.Values) {
	var value tick.Value
	changed := r.flag()
	switch coding {
	case schema.AsTrack:
		value, rest = before.Track()
		if changed {
			value = readTrack(r, now, value)
		}
		after.Track(value)
	case schema.AsBytes:
		var bytes string
		bytes, rest = before.Bytes()
		if changed {
			bytes = readBytes(r)
		}
		after.Bytes(bytes)
	default:
		value, rest = before.Number()
		if changed && coding == schema.AsFlag {
			value.N ^= 1
		} else if changed {
			value.N += r.signed(r.small(numberOrder))
		}
		after.Number(value.N)
	}
	return rest
}

// writeTrack writes a value that changes at a steady rate: first the new rate, and then how far the
// old track misses the new one. Each is shorter if it is a multiple of tick.TrackGrain.
func writeTrack(b *Bits, now uint64, old, next tick.Value) {
	if b.flag(next.Rate%tick.TrackGrain == 0) {
		b.signedSmall(next.Rate/tick.TrackGrain-old.Rate/tick.TrackGrain, 0)
	} else {
		b.signedSmall(next.Rate, rateOrder)
	}
	miss := next.At(now-1) - old.At(now-1)
	if b.flag(miss%tick.TrackGrain == 0 && max(miss, -miss) < 256*tick.TrackGrain) {
		b.signedSmall(miss/tick.TrackGrain, 0)
	} else {
		b.signedWide(miss)
	}
}

func readTrack(r *bitReader, now uint64, old tick.Value) tick.Value {
	var rate, miss int64
	if r.flag() {
		rate = (old.Rate/tick.TrackGrain + r.signed(r.small(0))) * tick.TrackGrain
	} else {
		rate = r.signed(r.small(rateOrder))
	}
	if r.flag() {
		miss = r.signed(r.small(0)) * tick.TrackGrain
	} else {
		miss = r.signed(r.wide())
	}
	return tick.Track(old.At(now-1)+miss, rate, now-1)
}

func readBytes(r *bitReader) string {
	size := r.small(lengthOrder)
	if size > uint64(r.left()/8) {
		r.fail(errCutShort)
		return ""
	}
	bytes := make([]byte, size)
	for i := range bytes {
		bytes[i] = byte(r.take(8))
	}
	return string(bytes)
}
