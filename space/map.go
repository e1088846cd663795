package space

import "fmt"

// Map is a set of walls. It never changes, so any number of worlds may share it. A nil Map has no
// walls. The cost of a query depends on the walls near it and not on the size of the map, and no
// query allocates.
type Map struct{ grid grid }

// NewMap returns the map of the given walls, which may touch and overlap. Its error names the first
// bad one.
func NewMap(walls ...Wall) (*Map, error) {
	if len(walls) == 0 {
		return &Map{}, nil
	}
	pieces := make([]piece, 0, len(walls))
	for i, w := range walls {
		if err := w.check(); err != nil {
			return nil, fmt.Errorf("wall %d: %w", i, err)
		}
		pieces = w.appendPieces(pieces)
	}
	return &Map{newGrid(pieces)}, nil
}

func (m *Map) empty() bool { return m == nil || len(m.grid.pieces) == 0 }

// Contains reports whether a point is inside a wall or on its border. A polyline contains no point.
func (m *Map) Contains(point Vec) bool {
	if m.empty() {
		return false
	}
	for id := range m.grid.near(around(point, point, Vec{slop, slop})) {
		if m.grid.pieces[id].contains(point) {
			return true
		}
	}
	return false
}

// Hit is where a ray or a body met a wall.
type Hit struct {
	Point    Vec     // The end of the ray, or the centre of the body.
	Normal   Vec     // A unit vector that points out of the wall.
	Distance float64 // The distance from the start to Point.
	Other    int     // The index of the other body that was hit, or -1 for a wall of the map.
}

// Ray returns the first thing that the line between two points touches, among the map's walls and
// the other bodies. A ray that starts inside one hits it at distance 0. A ray is cut to a length of
// 4e9.
func (m *Map) Ray(from, to Vec, others ...Body) (Hit, bool) {
	s := newSweep(Body{Centre: from}, to.Sub(from), graze)
	return s.run(m, others)
}
