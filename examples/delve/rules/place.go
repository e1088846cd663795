package rules

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func at(w *sim.World, e sim.Entity) space.Vec { return sim.Col[sim.Position](w).Get(e).Vec() }

func distance(a, b space.Vec) float64 { return b.Sub(a).Len() }

func bearing(from, to space.Vec) float64 { return space.Atan2(to.Y-from.Y, to.X-from.X) }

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
