package main

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// sharpestBend is the fastest that a resident of the scene curves turns, in radians a second.
const sharpestBend = 3

// Bend is the angle by which a resident turns in each tick, as its cosine and sine.
type Bend struct{ Cos, Sin float64 }

func anyBend(w *sim.World) Bend {
	heading := space.Heading((2*w.Rand().Float64() - 1) * sharpestBend * w.Delta())
	return Bend{Cos: heading.X, Sin: heading.Y}
}

// curve turns each resident by its bend, and gives it a new one now and then.
func curve(w *sim.World) {
	bends := sim.Col[Bend](w)
	velocities := sim.Col[motion.Velocity](w)
	random := w.Rand()
	for e := range sim.Join(bends, velocities) {
		if random.IntN(30) == 0 {
			bends.Set(e, anyBend(w))
		}
		bend := bends.Get(e)
		v := velocities.Mut(e)
		v.X, v.Y = v.X*bend.Cos-v.Y*bend.Sin, v.X*bend.Sin+v.Y*bend.Cos
	}
}
