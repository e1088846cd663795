package space

import "math"

// piece is the one convex shape of which all walls are made:
// the line from a to b, thickened by a box of the given half size and then by a radius.
type piece struct {
	a, b   Vec
	half   Vec
	radius float64
	ring   *ring // The polygon, if the piece is an edge or an interior.
	kind   kind
}

type kind uint8

const (
	solid kind = iota
	line       // Part of a polyline, which has no inside.
	edge       // Part of a polygon's outline. It lets out what is inside.
	// The inside of a polygon. Here a and b are the corners of its bounds, and gap does not apply.
	interior
)

// gap returns the distance from the piece to a body, negative if they overlap, and the direction in
// which it grows fastest. The distance between two convex shapes is their greatest separation along
// any direction, and only the directions tried here can be that one. Faces come first and keep a
// tie, so that their normals are exact.
func (p *piece) gap(body Body) (float64, Vec) {
	a := body.Centre.Sub(p.a)
	b := body.Centre.Sub(p.b)
	half := body.Half.Add(p.half)
	ends := around(a, b, half)

	gap, normal := ends.min.X, Vec{1, 0}
	if -ends.max.X > gap {
		gap = -ends.max.X
		normal = Vec{-1, 0}
	}
	if ends.min.Y > gap {
		gap = ends.min.Y
		normal = Vec{0, 1}
	}
	if -ends.max.Y > gap {
		gap = -ends.max.Y
		normal = Vec{0, -1}
	}

	if p.a != p.b {
		n := p.b.Sub(p.a).perp()
		n = n.divide(n.Len())
		if side(p.a, p.b, body.Centre) < 0 {
			n = n.Scale(-1)
		}
		// An edge also wins a tie, so that a centre exactly on it is let out and not in.
		if g := n.Dot(a) - n.abs().Dot(half); g > gap || g == gap && p.kind == edge {
			gap, normal = g, n
		}
	}

	for _, end := range [...]Vec{a, b} {
		if out := end.abs().Sub(half); out.X > 0 && out.Y > 0 {
			n := Vec{math.Copysign(out.X, end.X), math.Copysign(out.Y, end.Y)}.divide(out.Len())
			if g := min(n.Dot(a), n.Dot(b)) - n.abs().Dot(half); g > gap && g <= math.MaxFloat64 {
				gap, normal = g, n
			}
		}
		if p.a == p.b {
			break
		}
	}
	return gap - (body.Radius + p.radius), normal
}

// letsOut reports whether the piece is an edge seen from inside its polygon.
func (p *piece) letsOut(from Vec) bool {
	return p.kind == edge && side(p.a, p.b, from) < 0 && p.ring.contains(from)
}

func (p *piece) bounds() bounds { return around(p.a, p.b, p.half.Add(Vec{p.radius, p.radius})) }

func (p *piece) contains(point Vec) bool {
	switch p.kind {
	case line:
		return false
	case interior:
		return p.ring.contains(point)
	default:
		gap, _ := p.gap(Body{Centre: point})
		return gap <= slop
	}
}
