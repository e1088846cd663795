package tmx

import (
	"math"
	"slices"

	"github.com/orrery/orrery/space"
)

// transform maps the object's own pixels to those of its layer or tile. In its own pixels, its box
// starts at the origin.
func (o *Object) transform() affine {
	a := rotation(o.Rotation, o.at)
	if o.Tile.Set != nil {
		a.origin = a.apply(times(o.size, o.Tile.Set.anchor).Scale(-1))
	}
	return a
}

// tileTransform maps the result of [Tile.fit], for a tile object's size, to the map's pixels.
func (o *Object) tileTransform() affine {
	return o.transform().after(shift(space.Vec{Y: o.size.Y}))
}

// Bounds returns the corners of the least rectangle that holds the object. The map must be
// orthogonal.
func (o *Object) Bounds() (lo, hi space.Vec) {
	var b box
	if o.round() {
		r := o.oval(o.transform())
		reach := space.Vec{
			X: space.Vec{X: r.u.X, Y: r.v.X}.Len(),
			Y: space.Vec{X: r.u.Y, Y: r.v.Y}.Len(),
		}
		b.add(r.a, reach)
		b.add(r.b, reach)
	} else {
		b = boxOf(o.corners(o.transform()))
	}
	return b.lo, b.hi
}

// Points returns the points of a polygon or a polyline. The map must be orthogonal.
func (o *Object) Points() []space.Vec {
	if o.Shape != polygon && o.Shape != polyline {
		return nil
	}
	return o.corners(o.transform())
}

func (o *Object) round() bool { return o.Shape == ellipse || o.Shape == capsule }

// corners returns the object's corners after a transform. There is always at least one.
func (o *Object) corners(to affine) []space.Vec {
	points := []space.Vec{{}}
	switch {
	case o.Shape != point && o.Shape != polygon && o.Shape != polyline:
		points = []space.Vec{{}, {X: o.size.X}, o.size, {Y: o.size.Y}}
	case len(o.points) > 0:
		points = slices.Clone(o.points)
	}
	for i, p := range points {
		points[i] = to.apply(p)
	}
	return points
}

// oval is an ellipse with the half axes u and v, stretched from a to b in the direction of u.
type oval struct{ a, b, u, v space.Vec }

func (o *Object) oval(to affine) oval {
	centre := o.size.Scale(0.5)
	half := space.Vec{X: math.Abs(centre.X), Y: math.Abs(centre.Y)}
	u := space.Vec{X: half.X}
	v := space.Vec{Y: half.Y}
	reach := space.Vec{}
	if o.Shape == capsule && half.X >= half.Y {
		u.X = half.Y
		reach.X = half.X - half.Y
	} else if o.Shape == capsule {
		u, v = space.Vec{Y: half.X}, u
		reach.Y = half.Y - half.X
	}
	return oval{
		to.apply(centre.Sub(reach)), to.apply(centre.Add(reach)), to.applyLinear(u),
		to.applyLinear(v),
	}
}

func (r oval) circular() bool {
	return math.Abs(r.u.Len()-r.v.Len()) < 1e-9 && math.Abs(r.u.Unit().Dot(r.v.Unit())) < 1e-9
}

// corners returns a polygon that is within 0.05 px of the outline, for half axes of up to 600 px.
func (r oval) corners() (points []space.Vec) {
	quarter := int(min(max(math.Ceil(math.Sqrt(max(r.u.Len(), r.v.Len()))*2.5), 2), 64))
	for _, end := range []struct {
		centre space.Vec
		sign   float64
	}{{r.b, 1}, {r.a, -1}} {
		arc := affine{r.u.Scale(end.sign), r.v.Scale(end.sign), end.centre}
		for i := -quarter; i <= quarter; i++ {
			points = append(points, arc.apply(rotation(float64(90*i)/float64(quarter), space.Vec{}).x))
		}
	}
	return points
}

// collinear reports whether all the points lie on one line.
func collinear(points []space.Vec) bool {
	var across space.Vec
	for _, p := range points {
		if d := p.Sub(points[0]); across == (space.Vec{}) {
			across = space.Vec{X: -d.Y, Y: d.X}.Unit()
		} else if math.Abs(d.Dot(across)) > 1e-6 {
			return false
		}
	}
	return true
}
