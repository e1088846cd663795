package space

// Body is a shape that moves without turning: a disc if it has only a Radius, a box along the axes if it has only
// Half, and a box with round corners if it has both. A size that is negative or NaN counts as zero.
type Body struct {
	Centre Vec
	Half   Vec     // half the width and half the height of the box
	Radius float64 // added all round the box
}

// Touches reports whether two bodies overlap or touch.
func (b Body) Touches(other Body) bool {
	p := other.piece()
	gap, _ := p.gap(b.sound())
	return gap <= touching && b.Centre.finite() && other.Centre.finite()
}

// Meets reports whether b touches other anywhere on a straight way to the given point,
// and what fraction of the way it has gone when it first does.
func (b Body) Meets(to Vec, other Body) (fraction float64, ok bool) {
	if b.Touches(other) {
		return 0, true
	}
	s := newSweep(b.sound(), to.Sub(b.Centre), graze)
	if hit, ok := s.run(nil, []Body{other}); ok {
		return hit.Distance / s.length, true
	}
	return 0, false
}

// sound returns b with its sizes brought into range.
func (b Body) sound() Body {
	return Body{b.Centre, Vec{size(b.Half.X), size(b.Half.Y)}, size(b.Radius)}
}

func size(x float64) float64 {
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
	b = b.sound()
	return piece{a: b.Centre, b: b.Centre, half: b.Half, radius: b.Radius}
}
