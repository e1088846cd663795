package frame

import (
	"math"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// trend holds the backward differences of a value: the value itself, its speed, its acceleration and
// so on. They forecast a smooth movement for some ticks, so a curve can be fitted to where the value
// is going rather than to where it has been. A wrong forecast costs only an early redraw.
//
// Each product is converted to float64, which keeps it from being fused with an addition.
type trend struct {
	differences [maxOrder + 1]float64
	known       int // How many of the differences there have been enough ticks for.
}

const (
	maxOrder = 6
	// maxHorizon is the most ticks that a curve is fitted to. It may hold for longer.
	maxHorizon = 32
	// In a smooth movement, a difference is usually less than this share of the one before it.
	shrinkage = 0.4
)

// These limits are in track units. They were chosen by measuring circles, steering, easing and
// falling, and the cost depends little on them.
const (
	// maxFitError is how far a curve may be from the forecast. The rest of the tolerance is left for
	// rounding, and for errors in the forecast.
	maxFitError = 48
	// An acceleration below leastAccel is left to lines, which then last long enough.
	leastAccel = 0.5
	// A curve that meets a sudden acceleration of up to maxSwerve has only been steered another way.
	maxSwerve = 3 * tick.TrackUnits
)

// horizon is a span of ticks that a curve may be fitted to, with the coarsest of tick.CurveGrains
// whose rounding errors stay small for that long.
type horizon struct {
	ticks float64
	grain int64
}

var horizons = []horizon{
	{2, 16}, {3, 16}, {4, 16}, {5, 8}, {6, 8}, {8, 8},
	{10, 2}, {13, 2}, {17, 1}, {23, 1}, {maxHorizon, 1},
}

func (t *trend) start(x, speed float64) {
	*t = trend{known: 2}
	t.differences[0], t.differences[1] = x, speed
}

// add takes the value of the next tick.
func (t *trend) add(x float64) {
	t.known = min(t.known+1, len(t.differences))
	known := t.differences[:t.known]
	for i, old := range known {
		known[i] = x
		x -= old
	}
}

// isStraight reports whether the value has next to no acceleration.
func (t *trend) isStraight() bool { return math.Abs(t.differences[2]) < leastAccel/16 }

// order returns the highest difference that can be trusted, or 1 if the movement is not smooth. In a
// smooth movement the differences shrink. Those that span a sudden change grow.
func (t *trend) order() int {
	d := &t.differences
	for i := t.known - 1; i > 2; i-- {
		// Noise can shrink once by chance, but seldom by much, or twice in a row.
		size, lower := math.Abs(d[i]), math.Abs(d[i-1])
		twice := i > 3 && size < shrinkage*lower && lower < shrinkage*math.Abs(d[i-2])
		if twice || size < 0.1*lower {
			return i
		}
	}
	return 1
}

// forecast returns how far the value will have moved after some ticks.
func (t *trend) forecast(order int, ticks float64) (moved float64) {
	for i := order; i > 0; i-- {
		moved = float64((moved + t.differences[i]) * ((ticks + float64(i-1)) / float64(i)))
	}
	return moved
}

// parabola is a forecast's best fit over some ticks, as its distance from the present value at the
// start, the middle and the end of them.
type parabola struct{ start, middle, end float64 }

// fit returns the parabola that stays nearest to the forecast for some ticks, and its worst error.
// That error alternates in sign at the four points where a Chebyshev polynomial is largest.
func (t *trend) fit(order int, ticks float64) (p parabola, worst float64) {
	early := t.forecast(order, float64(ticks/4))
	late := t.forecast(order, float64(0.75*ticks))
	end := t.forecast(order, ticks)
	miss := (float64(2*(early-late)) + end) / 6
	p = parabola{start: miss, end: end - miss}
	p.middle = (float64(4*(early+late)) - end) / 6
	return p, math.Abs(miss) + math.Abs(t.forecast(order, float64(ticks/2))-p.middle)
}

// curve returns a curve to replace the old track at the tick now, or false if a line will do better.
// age is how many ticks the old track has lasted.
func (t *trend) curve(old tick.Track, age uint16, now uint64) (curve tick.Track, found bool) {
	d := &t.differences
	if old.Accel == 0 && math.Abs(d[3]) >= shrinkage*math.Abs(d[2]) {
		return tick.Track{}, false
	}
	order := t.order()
	swerved := order == 1 && old.Accel != 0 && age > 2 && math.Abs(d[2]) < maxSwerve
	if swerved {
		order = 2
	}
	// A curve has no acceleration for a moment where it starts to bend the other way.
	bent := math.Abs(d[2]) >= leastAccel || old.Accel != 0 && math.Abs(d[3]) >= leastAccel/16
	if order == 1 || !bent || math.Abs(d[2]) > maxRate/maxHorizon {
		return tick.Track{}, false
	}

	span := horizons[0]
	p, _ := t.fit(order, span.ticks)
	for _, longer := range horizons[1:] {
		q, worst := t.fit(order, longer.ticks)
		// After a swerve, too little is known to look far ahead.
		if worst > maxFitError || swerved && longer.ticks > 5 {
			break
		}
		span, p = longer, q
	}
	return p.round(span, d[0], old, now)
}

// round turns a parabola that starts near x into a curve which is cheap to send after the old track.
// Each coefficient is rounded in turn, and the next one makes up for the error. It returns false if
// the result is no curve, or is out of range.
func (p parabola) round(span horizon, x float64, old tick.Track, now uint64) (tick.Track, bool) {
	n := span.ticks
	accel := nearest(float64(4*(p.start+p.end-float64(2*p.middle)))/(n*n), old.Accel, span.grain)
	bend := float64(float64(accel) * float64(n*(n+1)/2))
	rate := nearest((p.end-p.start-bend)/n, old.RateAt(now), span.grain)

	// These say how far the rounded curve moves by the middle and by the end of the span.
	middle := float64(float64(rate)*float64(n/2)) + float64(float64(accel)*float64(n*(n+2)/8))
	end := float64(float64(rate)*n) + bend
	offset := float64((p.start+p.end-end)/4) + float64((p.middle-middle)/2)
	const reach = tolerance - tick.CurveValueGrain/2
	value := nearest(x+min(max(offset, -reach), reach), old.At(now), tick.CurveValueGrain)

	inRange := max(rate, -rate) <= maxRate && max(accel, -accel) <= maxAccel
	near := math.Abs(x-float64(value)) <= tolerance
	return tick.NewTrack(value, rate, accel, now), inRange && near && accel != 0
}

// nearest returns the number nearest to x that differs from origin by a multiple of grain.
func nearest(x float64, origin, grain int64) int64 {
	return origin + schema.Round((x-float64(origin))/float64(grain), 2*maxTrack)*grain
}
