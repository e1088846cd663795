package motion

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
)

// interest is the pairs that one OnContact asks for, or else the general interest. Every world has
// the general interest, which pairs every piled sensor with the players.
type interest struct {
	// The components that the two must have. Both are nil for the general interest.
	sensor, body *ecs.Column
	// unpiled says that the kind has a handler of every Contact. The general interest then also
	// takes all bodies that are not in a pile themselves.
	unpiled bool
	world   *world.World // Only the general interest has this.

	sensors grid // The piled sensors that it asks for.
	bodies  grid // The bodies that it asks for.
}

// newPiles reads what the handlers of a world's kind ask for.
func newPiles(w *world.World, x *index) *piles {
	p := &piles{}
	watched := []*ecs.Column{x.sensor.Column} // A watch needs at least one column.
	general := interest{world: w}
	for _, h := range w.Kind().Handlers(rules.OnEvent, reflect.TypeFor[Contact]()) {
		sensor, body, given := h.Contact()
		if !given {
			general.unpiled = true
			continue
		}
		in := interest{
			sensor: w.Column(rules.Component, sensor),
			body:   w.Column(rules.Component, body),
		}
		watched = append(watched, in.sensor, in.body)
		p.interests = append(p.interests, in)
	}
	p.interests = append(p.interests, general)
	if general.unpiled {
		warnOfPile(w)
	}
	p.watch = ecs.NewWatch(watched...)
	for slot := range x.entries {
		p.changed.Add(ecs.Slot(slot))
	}
	return p
}

// warnOfPile tells a game with a handler of every Contact what that handler will miss.
func warnOfPile(w *world.World) {
	w.Advise("sim.OnEvent gets no Contact between two sensors in a pile, unless the body is a player",
		"a sensor touches more than %d others, and so is in a pile; if such sensors must hit each "+
			"other, as shots and monsters do, add a motion.OnContact for their components, "+
			"or take the Sensor off one of the two", pileSize)
}

func (in *interest) wantsSensor(x *index, slot ecs.Slot) bool {
	return x.entries[slot].piled && (in.sensor == nil || in.sensor.Present().Has(slot))
}

// wantsBody reports whether a body is asked for.
func (in *interest) wantsBody(x *index, slot ecs.Slot) bool {
	e := &x.entries[slot]
	switch {
	case !e.placed:
		return false
	case in.body != nil:
		return in.body.Present().Has(slot)
	default:
		return in.unpiled && !e.piled || in.world.PlayerID(ecs.ID(e.entity)) != ""
	}
}
