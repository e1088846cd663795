package tmx

import (
	"math"

	"github.com/orrery/orrery/space"
)

// affine is a transform that takes a point p to origin + p.X*x + p.Y*y.
type affine struct{ x, y, origin space.Vec }

func shift(by space.Vec) affine { return affine{space.Vec{X: 1}, space.Vec{Y: 1}, by} }

// rotation returns a transform that turns clockwise on the screen. Quarter turns are exact, so that
// rectangles stay axis-aligned.
func rotation(degrees float64, origin space.Vec) affine {
	x := space.Heading(float64(math.Mod(degrees, 360) * (math.Pi / 180)))
	if math.Mod(degrees, 90) == 0 {
		x = space.Vec{X: math.Round(x.X), Y: math.Round(x.Y)}
	}
	return affine{x, space.Vec{X: -x.Y, Y: x.X}, origin}
}

// applyLinear transforms a direction, which the origin does not affect.
func (a affine) applyLinear(v space.Vec) space.Vec { return a.x.Scale(v.X).Add(a.y.Scale(v.Y)) }

func (a affine) apply(p space.Vec) space.Vec { return a.origin.Add(a.applyLinear(p)) }

// after returns the transform that does b and then a.
func (a affine) after(b affine) affine {
	return affine{a.applyLinear(b.x), a.applyLinear(b.y), a.apply(b.origin)}
}

func (a affine) alongAxes() bool { return a.x.Y == 0 && a.y.X == 0 || a.x.X == 0 && a.y.Y == 0 }

// times multiplies two vectors coordinate by coordinate.
func times(a, b space.Vec) space.Vec {
	return space.Vec{X: float64(a.X * b.X), Y: float64(a.Y * b.Y)}
}

// box is the bounding box of the points that have been added to it.
type box struct {
	lo, hi space.Vec
	filled bool
}

func (b *box) add(p, margin space.Vec) {
	lo, hi := p.Sub(margin), p.Add(margin)
	if b.filled {
		lo = space.Vec{X: min(lo.X, b.lo.X), Y: min(lo.Y, b.lo.Y)}
		hi = space.Vec{X: max(hi.X, b.hi.X), Y: max(hi.Y, b.hi.Y)}
	}
	*b = box{lo, hi, true}
}

func boxOf(points []space.Vec) (b box) {
	for _, p := range points {
		b.add(p, space.Vec{})
	}
	return b
}
