package frame

import (
	"math"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// These limits keep a track's arithmetic exact in JavaScript, however long a client goes without an
// update.
const (
	maxTrack = 1 << 48
	maxRate  = 1 << 31
)

// tolerance is how far a track may be from the true value.
const tolerance = tick.TrackUnits / 2

// follower keeps a track close to the true value of a smooth leaf.
type follower struct {
	track tick.Track
	last  float64 // The true value one tick ago, in track units.
	drawn uint32  // The low bits of the tick at which the track was drawn.
	// mayCurve says that the value may be on a curve, so its trend is being recorded. Straight
	// movement has no need of that.
	mayCurve bool
}

// trackUnits converts a value to track units, within ±maxTrack. NaN becomes 0. It must stay short
// enough to be inlined.
func trackUnits(x, scale float64) float64 {
	x = float64(x * scale)
	switch {
	case x > maxTrack:
		return maxTrack
	case x >= -maxTrack:
		return x
	case x < -maxTrack:
		return -maxTrack
	}
	return 0
}

// resting is the track of something that stands at x, to the nearest step.
func resting(x float64) tick.Track {
	return tick.Track{N: schema.Round(x/tick.TrackUnits, maxTrack) * tick.TrackUnits}
}

// strays reports whether the track needs redrawing: it is too far from the true value x, or it is
// moving though x has stopped.
func (f *follower) strays(x float64, now uint64) bool {
	return math.Abs(x-float64(f.track.At(now))) > tolerance || x == f.last && f.track.Moving()
}

// followTrend takes the true value of a follower that may be on a curve, and reports whether the
// track had to be redrawn.
func (f *follower) followTrend(x float64, now uint64, recent *trend) (redrawn bool) {
	recent.add(x)
	age := uint32(now) - f.drawn
	if !f.strays(x, now) {
		f.mayCurve = f.track.Accel != 0 || age < maxHorizon && !recent.isStraight()
		return false
	}
	if x != f.last {
		if curve, found := recent.curve(f.track, age, now); found {
			f.track, f.drawn = curve, uint32(now)
			return true
		}
	}
	f.drawLine(x, now)
	return true
}

// drawLine replaces the track with a line that passes near x at the tick now.
func (f *follower) drawLine(x float64, now uint64) {
	old, speed, age := f.track, x-f.last, uint32(now)-f.drawn
	f.drawn = uint32(now)
	if speed == 0 || math.Abs(speed) > maxRate {
		f.track, f.mayCurve = resting(x), false
		return
	}
	rate := schema.Round(speed, maxRate)
	if age == 1 && old.Moving() {
		// This line is unlikely to last either, and a rough rate is cheaper than an exact one.
		rate = schema.Round(speed/tick.LineGrain, maxRate) * tick.LineGrain
	}
	// Starting from where the old track was a tick ago leaves little to send but the rate.
	value := old.At(now-1) + rate
	value += schema.Round((x-float64(value))/tick.LineGrain, 2*maxTrack) * tick.LineGrain
	f.track = tick.NewTrack(value, rate, 0, now)

	// One sharp turn after a long straight is no sign of a curve.
	f.mayCurve = age <= 2 || old.Accel != 0 || math.Abs(speed-float64(old.Rate)) <= tick.TrackUnits
}
