package motion

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// maxSpeed keeps an infinite speed from turning a direction of zero into NaN.
const maxSpeed = 1e12

// Steering is the input "steer": the direction in which an entity wants to go. A length of 1 or more means full
// speed, and a shorter one that part of it. Clients set their player's, and game code may set anything else's.
type Steering struct{ X, Y float64 }

// Speed is how fast an entity goes at full steering. Only the server sets it.
type Speed struct {
	Max float64 // in pixels a second; zero or less holds the entity still
}

// Steer is the system that sets the [Velocity] of each entity that has a [Steering] and a [Speed], adding one if need
// be. An entity that loses either keeps its last velocity.
func Steer(w *sim.World) {
	c := cacheOf(w)
	for slot := range c.steered.Take().All() {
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
