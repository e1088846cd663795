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
	maxAccel = 1 << 30
)

// tolerance is how far a track may be from the true value.
const tolerance = tick.TrackUnits / 2

// follower keeps a track close to the true value of a smooth leaf. Every tick reads one for each
// moving leaf, so it is kept to half a cache line.
type follower struct {
	last    float64 // The true value one tick ago, in track units.
	n, rate int64   // These are the fields of the track, with accel.
	accel   int32
	drawn   uint16 // The low bits of the tick at which the track was drawn.
	// mayCurve says that the value may be on a curve, so its trend is being recorded. Straight
	// movement has no need of that.
	mayCurve bool
}

func (f *follower) track() tick.Track {
	return tick.Track{N: f.n, Rate: f.rate, Accel: int64(f.accel)}
}

// draw replaces the track at the tick now.
func (f *follower) draw(t tick.Track, now uint64) {
	f.n, f.rate, f.accel = t.N, t.Rate, int32(t.Accel)
	f.drawn = uint16(now)
}

// age returns how many ticks the track has lasted. It wraps around, which can only cost a few bits.
func (f *follower) age(now uint64) uint16 { return uint16(now) - f.drawn }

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

// isMoving reports whether the track's value depends on the tick.
func (f *follower) isMoving() bool { return f.rate != 0 || f.accel != 0 }

// strays reports whether the track needs redrawing: its present value is too far from the true value
// x, or it is moving though x has stopped. It must stay short enough to be inlined.
func (f *follower) strays(present int64, x float64) bool {
	return math.Abs(x-float64(present)) > tolerance || x == f.last && f.isMoving()
}

// followTrend takes the true value of a follower that may be on a curve, and reports whether the
// track had to be redrawn.
func (f *follower) followTrend(x float64, now uint64, recent *trend) (redrawn bool) {
	recent.add(x)
	age := f.age(now)
	if !f.strays(f.track().At(now), x) {
		f.mayCurve = f.accel != 0 || age < maxHorizon && !recent.isStraight()
		return false
	}
	if x != f.last {
		if curve, found := recent.curve(f.track(), age, now); found {
			f.draw(curve, now)
			return true
		}
	}
	f.drawLine(x, now)
	return true
}

// drawLine replaces the track with a line that passes near x at the tick now.
func (f *follower) drawLine(x float64, now uint64) {
	old, speed, age := f.track(), x-f.last, f.age(now)
	if speed == 0 || math.Abs(speed) > maxRate {
		f.draw(resting(x), now)
		f.mayCurve = false
		return
	}
	rate := schema.Round(speed, maxRate)
	if age == 1 && f.isMoving() {
		// This line is unlikely to last either, and a rough rate is cheaper than an exact one.
		rate = schema.Round(speed/tick.LineGrain, maxRate) * tick.LineGrain
	}
	// Starting from where the old track was a tick ago leaves little to send but the rate.
	value := old.At(now-1) + rate
	value += schema.Round((x-float64(value))/tick.LineGrain, 2*maxTrack) * tick.LineGrain
	f.draw(tick.NewTrack(value, rate, 0, now), now)

	// One sharp turn after a long straight is no sign of a curve.
	f.mayCurve = age <= 2 || old.Accel != 0 || math.Abs(speed-float64(old.Rate)) <= tick.TrackUnits
}
