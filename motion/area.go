package motion

import "github.com/orrery/orrery/space"

// margin is wider than the largest gap that package space counts as a touch.
const margin = 1.0 / 1024

// area is an axis-aligned rectangle, including its border.
type area struct{ min, max space.Vec }

// areaOf returns an area that overlaps that of anything the body touches.
func areaOf(b space.Body) area {
	return area{b.Centre.Sub(b.Half), b.Centre.Add(b.Half)}.grown(b.Radius + margin)
}

// areaAlong is like areaOf, for a body that also passes through some points.
func areaAlong(b space.Body, points ...space.Vec) area {
	a := areaOf(b)
	for _, point := range points {
		b.Centre = point
		a = a.union(areaOf(b))
	}
	return a
}

func (a area) grown(by float64) area {
	return area{a.min.Sub(space.Vec{X: by, Y: by}), a.max.Add(space.Vec{X: by, Y: by})}
}

func (a area) union(b area) area {
	return area{
		space.Vec{X: min(a.min.X, b.min.X), Y: min(a.min.Y, b.min.Y)},
		space.Vec{X: max(a.max.X, b.max.X), Y: max(a.max.Y, b.max.Y)},
	}
}

// confined clamps an area so that it is narrower than a grid's widest cell. Two areas that overlap
// still do so afterwards.
func (a area) confined() area {
	const edge = 4 * maxSize
	confine := func(v space.Vec) space.Vec {
		return space.Vec{X: min(max(v.X, -edge), edge), Y: min(max(v.Y, -edge), edge)}
	}
	return area{confine(a.min), confine(a.max)}
}

func (a area) overlaps(b area) bool {
	return a.min.X <= b.max.X && b.min.X <= a.max.X && a.min.Y <= b.max.Y && b.min.Y <= a.max.Y
}
