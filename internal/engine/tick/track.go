package tick

// Track is the value of a smooth leaf through time. At a tick t it is
// N + Rate × t + Accel × t(t+1)/2, which may wrap around. It is a line if Accel is 0, and otherwise
// a curve.
type Track struct{ N, Rate, Accel int64 }

// A track's unit is 1/TrackUnits of its field's step. The rate of a line, and the jump from one line
// to the next, are cheapest to send as multiples of LineGrain.
const (
	TrackUnits = 128
	LineGrain  = 64
)

// CurveGrains lists the steps in which a curve's rate and acceleration can be sent, as differences
// from the last track's. A larger step is cheaper.
var CurveGrains = [4]int64{1, 2, 8, 16}

// CurveValueGrain is the step in which a curve's value is cheapest to send.
const CurveValueGrain = 32

// NewTrack returns the track that has a value and a rate at a tick.
func NewTrack(value, rate, accel int64, tick uint64) Track {
	t := Track{Rate: rate - accel*int64(tick), Accel: accel}
	t.N = value - t.At(tick)
	return t
}

// At returns the track's value at a tick.
func (t Track) At(tick uint64) int64 {
	// This is t(t+1)/2, with the even factor halved first so that it wraps around correctly.
	triangle := (tick + 1) / 2 * (tick | 1)
	return t.N + t.Rate*int64(tick) + t.Accel*int64(triangle)
}

// RateAt returns how much the track's value at a tick exceeds its value a tick earlier.
func (t Track) RateAt(tick uint64) int64 { return t.Rate + t.Accel*int64(tick) }
