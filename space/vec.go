package space

import "math"

// Vec is a point or a direction.
type Vec struct{ X, Y float64 }

// Add returns v + u.
func (v Vec) Add(u Vec) Vec { return Vec{v.X + u.X, v.Y + u.Y} }

// Sub returns v - u.
func (v Vec) Sub(u Vec) Vec { return Vec{v.X - u.X, v.Y - u.Y} }

// Scale returns v multiplied by k.
func (v Vec) Scale(k float64) Vec { return Vec{float64(v.X * k), float64(v.Y * k)} }

// Dot returns the dot product of v and u.
func (v Vec) Dot(u Vec) float64 { return float64(v.X*u.X) + float64(v.Y*u.Y) }

// Len returns the length of v. It overflows to infinity beyond about 1e154.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Distance returns how far the point u is from the point v.
func (v Vec) Distance(u Vec) float64 { return u.Sub(v).Len() }

// Bearing returns the angle of the direction from the point v to the point u. It is from -π to π,
// and is measured as for [Heading].
func (v Vec) Bearing(u Vec) float64 { return Atan2(u.Y-v.Y, u.X-v.X) }

// Unit returns the vector of length 1 that points the way v does, however long or short v is.
// It returns zero if v is zero or not finite.
func (v Vec) Unit() Vec {
	if v == (Vec{}) || !v.finite() {
		return Vec{}
	}
	// Dividing by the larger side first keeps the squares from overflowing or vanishing.
	v = v.divide(max(math.Abs(v.X), math.Abs(v.Y)))
	return v.divide(v.Len())
}

// Limit returns v, cut to the given length if it is longer.
// It returns zero if v is not finite or the length is not positive.
func (v Vec) Limit(length float64) Vec {
	if !(length > 0) {
		return Vec{}
	}
	if l := v.Len(); l <= length && l <= math.MaxFloat64 {
		return v
	}
	if !v.finite() {
		return Vec{}
	}
	unit := v.Unit()
	if unit.Dot(v) <= length { // Only the square of the length was too large.
		return v
	}
	return unit.Scale(length)
}

func (v Vec) divide(k float64) Vec { return Vec{v.X / k, v.Y / k} }

func (v Vec) abs() Vec { return Vec{math.Abs(v.X), math.Abs(v.Y)} }

// perp returns v turned a quarter from the Y axis towards the X axis.
func (v Vec) perp() Vec { return Vec{v.Y, -v.X} }

func (v Vec) finite() bool { return v.within(math.MaxFloat64) }

// within reports whether both coordinates are within ±limit. It is false for NaN.
func (v Vec) within(limit float64) bool { return math.Abs(v.X) <= limit && math.Abs(v.Y) <= limit }
