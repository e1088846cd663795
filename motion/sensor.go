package motion

import (
	"cmp"
	"sort"

	"github.com/orrery/orrery/sim"
)

// Sensor makes an entity's [Body] notice other bodies. [Move] emits a [Contact] when one begins to
// touch it, whatever the cause. Only pairs that include a sensor cost anything, so put it on the
// coin, the shot or the trap, and not on the player.
//
// A sensor that touches more than 64 other sensors is in a pile, until soon after it no longer
// does. It then notices only players and the bodies that a handler asks for, so that a pile's cost
// follows its size.
type Sensor struct{}

// Touching returns the bodies that touched a sensor when [Move] last ended, in order of id. For a
// sensor in a pile, it returns those that touch it now.
func Touching(w *sim.World, sensor sim.Entity) sim.List[sim.Entity] {
	listed := sim.Col[touching](w).Get(sensor)
	if !listed.has(sensor) {
		return listed.Bodies
	}
	shape := sim.Col[Body](w).Get(sensor).at(sim.Col[sim.Position](w).Get(sensor))
	return sim.ListOf(Past{world: w}.appendTouching(nil, shape, sensor)...)
}

// touching is the component of a sensor that touches something. It is saved, so that a restored
// world does not report old contacts again. A sensor in a pile lists itself too.
type touching struct {
	Bodies sim.List[sim.Entity] // The bodies are in order of id.
}

func (t touching) has(e sim.Entity) bool {
	_, found := sort.Find(t.Bodies.Len(), func(i int) int { return cmp.Compare(e, t.Bodies.At(i)) })
	return found
}
