package space

// Body is a shape that moves without turning. It is a disc if it has only a Radius, an axis-aligned
// box if it has only Half, and a box with round corners if it has both. A size that is negative or
// NaN counts as zero.
type Body struct {
	Centre Vec
	Half   Vec     // Half the width and half the height of the box.
	Radius float64 // The radius is added on every side of the box.
}

// Touches reports whether two bodies overlap or touch.
func (b Body) Touches(other Body) bool {
	p := other.piece()
	gap, _ := p.gap(b.clamped())
	return gap <= touching && b.Centre.finite() && other.Centre.finite()
}

// Meets reports whether b touches other while moving in a straight line to the given point. If so,
// fraction is how much of the way it has gone at the first touch.
func (b Body) Meets(to Vec, other Body) (fraction float64, ok bool) {
	if b.Touches(other) {
		return 0, true
	}
	s := newSweep(b.clamped(), to.Sub(b.Centre), graze)
	if hit, ok := s.run(nil, []Body{other}); ok {
		return hit.Distance / s.length, true
	}
	return 0, false
}

// clamped returns b with its sizes brought into range.
func (b Body) clamped() Body {
	return Body{b.Centre, Vec{clampSize(b.Half.X), clampSize(b.Half.Y)}, clampSize(b.Radius)}
}

func clampSize(x float64) float64 {
	switch {
	case x > maxCoordinate:
		return maxCoordinate
	case x > 0:
		return x
	default:
		return 0
	}
}

func (b Body) piece() piece {
	b = b.clamped()
	return piece{a: b.Centre, b: b.Centre, half: b.Half, radius: b.Radius}
}
