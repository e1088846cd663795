package rules

import (
	"math"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	boltSpeed, orbSpeed = 240, 85 // a hero's shot, as in web/controls/combat.ts, and a monster's
	shotRange           = 200
	shotRadius          = 3
	volleyShots         = 10
)

// Shot is something in flight.
type Shot struct {
	Friendly bool
	Angle    float64 `orrery:"step=0.01"`
}

// flight is the server's side of a shot.
type flight struct {
	Shooter sim.Entity
	Damage  int
	Lag     time.Duration // it flies through the past that its player sees
	Last    space.Vec
}

var shotTypes = sim.Types(sim.Component[Shot]("shot", sim.Replicated), sim.Component[flight]("flight"))

// spawning is the system that makes this tick's shots, and so ends its attacks.
func spawning(w *sim.World) {
	attacks := sim.Col[attack](w)
	for shooter := range sim.Join(attacks) {
		switch a := attacks.Get(shooter); a.Order.Move {
		case Bolt:
			launch(w, shooter, a)
		case Volley:
			for range volleyShots {
				launch(w, shooter, a)
				a.Order.Angle += 2 * math.Pi / volleyShots
			}
		}
		attacks.Remove(shooter)
	}
}

func launch(w *sim.World, shooter sim.Entity, a attack) {
	friendly, speed := sim.Col[Hero](w).Has(shooter), float64(orbSpeed)
	if friendly {
		speed = boltSpeed
	}
	from := w.Position(shooter)
	w.Spawn(
		Shot{Friendly: friendly, Angle: a.Order.Angle},
		a.Order.Origin,
		flight{Shooter: shooter, Damage: a.Damage, Lag: a.Order.Lag, Last: from},
		sim.Position(from),
		motion.Velocity(space.Heading(a.Order.Angle).Scale(speed)),
		fading{At: w.Now().Add(shotRange * time.Second / time.Duration(speed))},
	)
}
