package motion

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// maxSpeed keeps an infinite speed from turning a direction of zero into NaN.
const maxSpeed = 1e12

// Steering is the input "steer": the direction in which an entity wants to go. A length of 1 or
// more means full speed, and a shorter length means that fraction of full speed. A client sets its
// own player's steering, and game code may set that of any other entity.
type Steering struct{ X, Y float64 }

// Speed is how fast an entity goes at full steering. Only the server sets it.
type Speed struct {
	Max float64 // The speed in pixels a second. Zero or less holds the entity still.
}

// Steer is the system that sets the [Velocity] of each entity that has both a [Steering] and a
// [Speed]. It adds a Velocity if there is none. An entity that loses its Steering or its Speed
// keeps its last velocity.
func Steer(w *sim.World) {
	c := cacheOf(w)
	for slot := range c.steerWatch.Take().All() {
		if !c.steering.has(slot) || !c.speed.has(slot) {
			continue
		}
		direction := space.Vec(c.steering.at(slot)).Limit(1)
		velocity := Velocity(direction.Scale(clamp(c.speed.at(slot).Max, maxSpeed)))
		if !c.velocity.has(slot) || c.velocity.at(slot) != velocity {
			c.velocity.set(slot, velocity)
		}
	}
}

// clamp brings x between 0 and most, and turns NaN into 0.
func clamp(x, most float64) float64 {
	switch {
	case x > most:
		return most
	case x > 0:
		return x
	default:
		return 0
	}
}
