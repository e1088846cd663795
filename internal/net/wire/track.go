package wire

import "github.com/orrery/orrery/internal/engine/tick"

// These are the orders of the codes that Bits.small writes for a track.
const (
	rateOrder       = 12
	curveAccelOrder = 4
	curveRateOrder  = 3
	curveValueOrder = 2
)

// A curve that a stalled client holds can run far from the truth. Beyond these limits it is not used
// as a baseline, so that a client's arithmetic never needs more than 53 bits.
const (
	maxBaselineValue = 1 << 50
	maxBaselineRate  = 1 << 40
)

// writeTrack writes the track that replaces an old one at the tick now.
func writeTrack(b *Bits, now uint64, old, next tick.Track) {
	if old.Accel != 0 {
		value, rate := old.At(now), old.RateAt(now)
		usable := max(value, -value) <= maxBaselineValue && max(rate, -rate) <= maxBaselineRate
		if b.flag(usable && next.Accel != 0) {
			writeCurve(b, now, old, next)
			return
		}
		if !b.flag(usable) {
			old = tick.Track{}
		}
	}
	if next.Accel == 0 {
		writeLine(b, now, old, next)
		return
	}
	// No line sends a miss of 0 in the exact code. So that announces a curve, at no cost to lines.
	b.flag(true)
	b.signedSmall(0, 0)
	b.flag(false)
	b.signedWide(0)
	writeCurve(b, now, old, next)
}

// writeLine writes the new rate, and then how far the old track misses the new one. Each is shorter
// if it is a multiple of tick.LineGrain.
func writeLine(b *Bits, now uint64, old, next tick.Track) {
	const grain = tick.LineGrain
	if b.flag(next.Rate%grain == 0) {
		b.signedSmall(next.Rate/grain-old.RateAt(now)/grain, 0)
	} else {
		b.signedSmall(next.Rate, rateOrder)
	}
	miss := next.At(now-1) - old.At(now-1)
	if b.flag(miss%grain == 0 && max(miss, -miss) < 256*grain) {
		b.signedSmall(miss/grain, 0)
	} else {
		b.signedWide(miss)
	}
}

// writeCurve writes what is added to the old track's acceleration, rate and value, in the coarsest
// grain that divides them.
func writeCurve(b *Bits, now uint64, old, next tick.Track) {
	accel := next.Accel - old.Accel
	rate := next.RateAt(now) - old.RateAt(now)
	value := next.At(now) - old.At(now)
	index := len(tick.CurveGrains) - 1
	for (accel|rate|value)&(tick.CurveGrains[index]-1) != 0 { // Each grain is a power of two.
		index--
	}
	grain := tick.CurveGrains[index]
	b.put(uint64(index), 2)
	b.signedSmall(accel/grain, curveAccelOrder)
	b.signedSmall(rate/grain, curveRateOrder)
	if b.flag(value%tick.CurveValueGrain == 0) {
		grain = tick.CurveValueGrain
	}
	b.signedSmall(value/grain, curveValueOrder)
}

func readTrack(r *bitReader, now uint64, old tick.Track) tick.Track {
	if old.Accel != 0 {
		if r.flag() {
			return readCurve(r, now, old)
		}
		if usable := r.flag(); !usable {
			old = tick.Track{}
		}
	}
	const grain = tick.LineGrain
	var rate, miss int64
	if r.flag() {
		rate = (old.RateAt(now)/grain + r.signed(r.small(0))) * grain
	} else {
		rate = r.signed(r.small(rateOrder))
	}
	if r.flag() {
		miss = r.signed(r.small(0)) * grain
	} else {
		miss = r.signed(r.wide())
		if miss == 0 {
			return readCurve(r, now, old)
		}
	}
	return tick.NewTrack(old.At(now-1)+miss, rate, 0, now-1)
}

func readCurve(r *bitReader, now uint64, old tick.Track) tick.Track {
	grain := tick.CurveGrains[r.take(2)]
	accel := old.Accel + grain*r.signed(r.small(curveAccelOrder))
	rate := old.RateAt(now) + grain*r.signed(r.small(curveRateOrder))
	if r.flag() {
		grain = tick.CurveValueGrain
	}
	value := old.At(now) + grain*r.signed(r.small(curveValueOrder))
	return tick.NewTrack(value, rate, accel, now)
}
