package space

import (
	"errors"
	"fmt"
	"math"
)

// ring is the corners of a polygon, wound so that the area is positive: the perp of each edge then
// points outwards.
type ring []Vec

func (r ring) edge(i int) piece { return piece{kind: edge, a: r[i], b: r[(i+1)%len(r)]} }

// area returns twice the signed area.
func (r ring) area() float64 {
	sum := 0.0
	for i := 2; i < len(r); i++ {
		sum -= side(r[0], r[i-1], r[i])
	}
	return sum
}

func (r ring) check() error {
	if len(r) < 3 || len(r) > maxCorners {
		return fmt.Errorf("polygon has %d different corners; give it from 3 to %d", len(r), maxCorners)
	}
	for i := range r {
		e := r.edge(i)
		for j := range i - 1 {
			a, b := r[j], r[j+1]
			if straddles(e.a, e.b, a, b) && straddles(a, b, e.a, e.b) {
				return fmt.Errorf("polygon crosses itself: the edge from %v to %v cuts the one "+
					"from %v to %v; split it in two", a, b, e.a, e.b)
			}
		}
	}
	if r.area() == 0 {
		return errors.New("polygon has no area; use Polyline")
	}
	return nil
}

// contains reports whether p is inside, by counting the edges that pass on one side of it. A point
// on an edge may go either way.
func (r ring) contains(p Vec) bool {
	inside, a := false, r[len(r)-1]
	for _, b := range r {
		if (a.Y > p.Y) != (b.Y > p.Y) && (side(a, b, p) > 0) == (b.Y > a.Y) {
			inside = !inside
		}
		a = b
	}
	return inside
}

// exit returns the length and direction of the shortest way out from p, which is inside.
func (r ring) exit(p Vec) (depth float64, out Vec) {
	depth = math.Inf(1)
	for i := range r {
		e := r.edge(i)
		if gap, normal := e.gap(Body{Centre: p}); gap < depth {
			depth = gap
			out = normal.Scale(-1)
			if gap < slop { // The point is too close to tell the sides apart.
				out = e.b.Sub(e.a).perp().Unit()
			}
		}
	}
	return depth, out
}

// side is positive if p is on the outer side of the edge from a to b, and zero if it is in line
// with it.
func side(a, b, p Vec) float64 { return b.Sub(a).perp().Dot(p.Sub(a)) }

// straddles reports whether p and q are on opposite sides of the line through a and b. Points in
// line to within rounding do not count, so that edges which merely touch still do so after the
// polygon has been turned.
func straddles(a, b, p, q Vec) bool {
	sp, sq := side(a, b, p), side(a, b, q)
	return (sp < 0) != (sq < 0) && min(math.Abs(sp), math.Abs(sq)) > slop*b.Sub(a).Len()
}
