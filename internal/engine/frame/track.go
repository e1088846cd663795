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

// trackHistory is what must be remembered of a leaf to work out its next track.
type trackHistory struct {
	last  float64 // The true value one tick ago, in track units.
	drawn uint64  // The tick at which the current track was drawn.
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
func resting(x float64) tick.Value {
	return tick.Value{N: schema.Round(x/tick.TrackUnits, maxTrack) * tick.TrackUnits}
}

// strays reports whether a track needs redrawing: it is over half a step from the true value x, or
// it is moving though x has stopped.
func (t *trackHistory) strays(track tick.Value, x float64, now uint64) bool {
	return math.Abs(x-float64(track.At(now))) > tick.TrackUnits/2 || x == t.last && track.Rate != 0
}

func (t *trackHistory) redraw(track *tick.Value, x float64, now uint64) {
	*track = t.draw(*track, x, x-t.last, now)
	t.last, t.drawn = x, now
}

// draw returns a new track that passes near x at the tick now.
func (t *trackHistory) draw(old tick.Value, x, speed float64, now uint64) tick.Value {
	if speed == 0 || math.Abs(speed) > maxRate {
		return resting(x)
	}
	rate := schema.Round(speed, maxRate)
	if t.drawn+1 == now && old.Rate != 0 {
		// The last track held for one tick only, so this is likely a curve, and an exact rate would
		// be wasted.
		rate = schema.Round(speed/tick.TrackGrain, maxRate) * tick.TrackGrain
	}
	// Starting from where the old track was a tick ago leaves little to send but the rate.
	value := old.At(now-1) + rate
	value += schema.Round((x-float64(value))/tick.TrackGrain, maxTrack) * tick.TrackGrain
	return tick.Track(value, rate, now)
}
