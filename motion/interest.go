package motion

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
)

// interest is the pairs that one handler of contacts asks for.
type interest struct {
	// The components that the two must have. Both are nil for a handler of every Contact.
	sensor, body *ecs.Column
	world        *world.World

	sensors grid // The piled sensors that it asks for.
	bodies  grid // The bodies that it asks for.
}

// newPiles reads what the handlers of a world's kind ask for.
func newPiles(w *world.World, x *index) *piles {
	p := &piles{}
	watched := []*ecs.Column{x.sensor.Column} // A watch needs at least one column.
	for _, h := range w.Kind().Handlers(rules.OnEvent, reflect.TypeFor[Contact]()) {
		in := interest{world: w}
		if sensor, body, given := h.Contact(); given {
			in.sensor = w.Column(rules.Component, sensor)
			in.body = w.Column(rules.Component, body)
			watched = append(watched, in.sensor, in.body)
		}
		p.interests = append(p.interests, in)
	}
	p.watch = ecs.NewWatch(watched...)
	for slot := range x.entries {
		p.changed.Add(ecs.Slot(slot))
	}
	return p
}

func (in *interest) wantsSensor(x *index, slot ecs.Slot) bool {
	return x.entries[slot].piled && (in.sensor == nil || in.sensor.Present().Has(slot))
}

// wantsBody reports whether the handler asks for a body. A handler of every Contact is taken to ask
// for players, and for all bodies that are not in a pile themselves.
func (in *interest) wantsBody(x *index, slot ecs.Slot) bool {
	e := &x.entries[slot]
	switch {
	case !e.placed:
		return false
	case in.body != nil:
		return in.body.Present().Has(slot)
	default:
		return !e.piled || in.world.PlayerID(ecs.ID(e.entity)) != ""
	}
}
