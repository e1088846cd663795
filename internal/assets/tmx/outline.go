package tmx

import "github.com/orrery/orrery/space"

// addShape adds an object's shape as a wall, unless there is nothing to bump into.
func (b *wallBuilder) addShape(o *Object, within affine) error {
	to := within.after(o.transform())
	points := o.corners(to)
	hasArea := o.size.X != 0 && o.size.Y != 0
	bounds := boxOf(points)
	switch {
	case bounds.lo == bounds.hi:
		return b.count(1)
	case o.Shape == polyline:
		return b.add(space.Polyline(points...), len(points))
	case o.Shape == polygon:
		return b.addPolygon(points)
	case !hasArea:
		return b.add(space.Polyline(append(points, points[0])...), len(points))
	case o.round():
		r := o.oval(to)
		if r.circular() {
			return b.add(space.Capsule(r.a, r.b, r.u.Len()), 1)
		}
		points = r.corners()
	case to.alongAxes():
		return b.add(space.Rect(bounds.lo.X, bounds.lo.Y, bounds.hi.X-bounds.lo.X,
			bounds.hi.Y-bounds.lo.Y), 1)
	}
	return b.add(space.Polygon(points...), polygonCost(points))
}

// polygonCost is what a polygon counts for against the limit. It is more than its corners, because
// its edges are checked against each other.
func polygonCost(corners []space.Vec) int { return len(corners) + len(corners)*len(corners)/256 }

func (b *wallBuilder) addPolygon(corners []space.Vec) error {
	if err := b.count(polygonCost(corners)); err != nil {
		return err
	}
	parts := [][]space.Vec{corners}
	if b.pass != asDrawn {
		parts = splitIntoLoops(corners)
	}
	for _, loop := range parts {
		wall := space.Polygon(loop...)
		if collinear(loop) {
			wall = space.Polyline(append(loop, loop[0])...)
		}
		if err := b.add(wall, 0); err != nil {
			return err
		}
	}
	return nil
}
