package space

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// maxCoordinate keeps the rounding error of any point on a wall well below slop.
	maxCoordinate = 1e9
	// maxCorners bounds the check for crossing edges, which compares every pair.
	maxCorners = 10_000
)

// Wall is a shape for [NewMap], which checks it. No coordinate or radius may be beyond ±1e9.
type Wall struct {
	shape  shape
	a, b   Vec
	radius float64
	points []Vec
}

// shape is the name by which an error calls a wall.
type shape string

const (
	rectangle shape = "rectangle"
	circle    shape = "circle"
	capsule   shape = "capsule"
	polyline  shape = "polyline"
	polygon   shape = "polygon"
)

// Rect returns an axis-aligned rectangle. x and y are its corner with the least coordinates.
func Rect(x, y, width, height float64) Wall {
	return Wall{shape: rectangle, a: Vec{x, y}, b: Vec{width, height}}
}

// Circle returns a solid disc.
func Circle(centre Vec, radius float64) Wall {
	return Wall{shape: circle, a: centre, b: centre, radius: radius}
}

// Capsule returns all that lies within radius of the line from a to b.
func Capsule(a, b Vec, radius float64) Wall {
	return Wall{shape: capsule, a: a, b: b, radius: radius}
}

// Polyline returns a line through the points. It stops bodies and rays from both sides, but has no
// inside.
func Polyline(points ...Vec) Wall {
	return Wall{shape: polyline, points: slices.Compact(slices.Clone(points))}
}

// Polygon returns a solid polygon of up to 10,000 corners, in either winding.
// It may be concave and its edges may touch, but they may not cross.
func Polygon(corners ...Vec) Wall {
	corners = slices.Compact(slices.Clone(corners))
	if last := len(corners) - 1; last > 0 && corners[0] == corners[last] {
		corners = corners[:last]
	}
	if ring(corners).area() < 0 {
		slices.Reverse(corners)
	}
	return Wall{shape: polygon, points: corners}
}

func (w Wall) check() error {
	if w.shape == "" {
		return errors.New("it has no shape; make it with Rect, Circle, Capsule, Polyline or Polygon")
	}
	for _, points := range [][]Vec{{w.a, w.b}, w.points} {
		for _, p := range points {
			if !p.within(maxCoordinate) {
				return fmt.Errorf("%s has the coordinates (%g, %g); keep them finite and within ±%g",
					w.shape, p.X, p.Y, maxCoordinate)
			}
		}
	}
	switch w.shape {
	case rectangle:
		if w.b.X <= 0 || w.b.Y <= 0 {
			return fmt.Errorf("rectangle is %g by %g; give it a positive size, or use Polyline",
				w.b.X, w.b.Y)
		}
	case circle, capsule:
		if !(w.radius > 0 && w.radius <= maxCoordinate) {
			return fmt.Errorf("%s has radius %g; make it positive and at most %g", w.shape, w.radius,
				maxCoordinate)
		}
	case polyline:
		if len(w.points) < 2 {
			return errors.New("polyline needs at least 2 different points")
		}
	case polygon:
		return ring(w.points).check()
	}
	return nil
}

// appendPieces cuts a checked wall into the pieces that a map stores.
func (w Wall) appendPieces(pieces []piece) []piece {
	switch w.shape {
	case rectangle:
		half := w.b.Scale(0.5)
		return append(pieces, Body{Centre: w.a.Add(half), Half: half}.piece())
	case polyline:
		for i, b := range w.points[1:] {
			pieces = append(pieces, piece{kind: line, a: w.points[i], b: b})
		}
		return pieces
	case polygon:
		r := ring(w.points)
		extent := around(r[0], r[0], Vec{})
		for i := range r {
			e := r.edge(i)
			e.ring = &r
			pieces = append(pieces, e)
			extent = extent.union(around(r[i], r[i], Vec{}))
		}
		return append(pieces, piece{kind: interior, a: extent.min, b: extent.max, ring: &r})
	default:
		return append(pieces, piece{a: w.a, b: w.b, radius: w.radius})
	}
}
