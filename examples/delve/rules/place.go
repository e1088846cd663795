package rules

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// around picks a spot up to spread away on each axis, on this side of the map's walls.
func around(w *sim.World, centre space.Vec, spread int) sim.Position {
	offset := space.Vec{X: float64(w.Rand().IntN(2*spread+1) - spread), Y: float64(w.Rand().IntN(2*spread+1) - spread)}
	spot, _, _ := w.Map().Slide(space.Body{Centre: centre, Radius: HeroRadius}, centre.Add(offset))
	return sim.Position(spot)
}

// countNear counts the things with a component T that lie within radius of a point.
func countNear[T any](w *sim.World, centre space.Vec, radius float64) (n int) {
	column := sim.Col[T](w)
	for _, e := range w.Within(centre, radius) {
		if column.Has(e) {
			n++
		}
	}
	return n
}

// pick draws one of the choices.
func pick[T any](w *sim.World, choices ...T) T { return choices[w.Rand().IntN(len(choices))] }

// due is true ten times a second for each entity, in different ticks, which spreads out the cost of thinking.
func due(w *sim.World, e sim.Entity) bool { return (w.Tick()+uint64(e))%uint64(w.TickRate()/10) == 0 }

// nearest returns the nearest fighter with a component T that can be seen from a point within a radius, or 0.
func nearest[T any](w *sim.World, from space.Vec, radius float64) (found sim.Entity) {
	wanted := sim.Col[T](w)
	for _, e := range w.Within(from, radius) {
		if !wanted.Has(e) || !sim.Col[Health](w).Has(e) {
			continue
		}
		if there := w.Position(e); from.Distance(there) <= radius && motion.LineOfSight(w, from, there) {
			found, radius = e, from.Distance(there)
		}
	}
	return found
}
