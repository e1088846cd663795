// Package motion moves entities: steering, bodies, walls and doors, contacts, and queries by range
// and by ray.
//
// A game adds [Types] to its types, and [Steer] and [Move] to its systems. Only root entities that
// have a [sim.Position] take part. An entity at rest costs nothing in a tick, and the results are
// the same, bit for bit, on every processor.
package motion

import (
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/sim"
)

// Types declares the package's input, components and events. Clients are shown what they need to
// predict their own movement: every body and wall, and their own speed.
func Types() sim.Type {
	return sim.Types(
		sim.Input[Steering]("steer"),
		sim.Component[Speed]("speed", sim.OwnerOnly),
		sim.Component[Velocity]("velocity", sim.Trait(rules.Movement)),
		sim.Component[Body]("body", sim.Replicated),
		sim.Component[Wall]("wall", sim.Replicated),
		sim.Component[Sensor]("sensor"),
		sim.Component[touching]("touching"),
		sim.Event[Contact]("contact"),
		sim.Event[WallHit]("wallHit"),
	)
}
