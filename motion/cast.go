package motion

import (
	"math"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	// maxRay is the length to which package space cuts a ray.
	maxRay = 4e9
	// firstStretch is the length of the part of a ray that is searched first.
	firstStretch = 2 * smallestCell
	// fewBodies is the most bodies for which a ray is searched all at once.
	fewBodies = 32
)

// cast returns the first wall of the map, or body, on a line. gather refills a list with the bodies
// in an area, of which the world has count. If stops is not nil, it says which of them stop the line.
//
// It searches one stretch of the line at a time, and ends with the stretch that has the hit. So it
// reads neither the bodies beyond the hit, nor most of those in the rectangle around the line.
func (c *cache) cast(
	m *space.Map, from, to space.Vec, count int,
	gather func(nearby, area) nearby, stops func(sim.Entity, wallState) bool,
) (hit space.Hit, entity sim.Entity, ok bool) {
	// Borrow the cache's buffers, because stops may make queries of its own.
	near, met := c.nearby, c.met
	c.nearby, c.met = nearby{}, nearby{}
	defer func() { c.nearby, c.met = near, met }()
	met.reset()

	way := to.Sub(from).Limit(maxRay)
	length := way.Len()
	var previous area
	for start, point := 0.0, from; ; {
		end := stretchEnd(start, count)
		isLast := !(end < length)
		next := from.Add(way)
		if !isLast {
			next = from.Add(way.Scale(end / length))
		}
		stretch := areaAlong(space.Body{Centre: point}, next)
		near = gather(near, stretch)
		for i, shape := range near.shapes {
			around := areaOf(shape)
			isNew := around.overlaps(stretch) && (start == 0 || !around.overlaps(previous))
			if !isNew {
				continue
			}
			_, meets := space.Body{Centre: from}.Meets(to, shape)
			if meets && (stops == nil || stops(near.entities[i], near.walls[i])) {
				met.insert(near.entities[i], shape)
			}
		}
		// The map's part of the answer never changes, so it is only worked out again for a body.
		if start == 0 || len(met.shapes) > 0 {
			hit, ok = m.Ray(from, to, met.shapes...)
		}
		if ok && (isLast || hit.Distance < end) {
			return hit, met.entity(hit), true
		}
		if isLast {
			return space.Hit{}, 0, false
		}
		start, point, previous = end, next, stretch
	}
}

// stretchEnd returns how far along a ray the stretch that begins at start ends. Stretches grow, so
// that a long ray has few. Once one would cover more cells than there are bodies, it takes the rest.
func stretchEnd(start float64, bodies int) float64 {
	length := max(firstStretch, float64(start/4))
	cells := length / smallestCell
	if bodies <= fewBodies || cells*cells > float64(bodies) {
		return math.Inf(1)
	}
	return start + length
}
