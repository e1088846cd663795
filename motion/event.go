package motion

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Contact is the event of a body beginning to touch a [Sensor], if only in passing within a tick.
// An earlier handler may have destroyed either entity; [OnContact] checks for that.
type Contact struct {
	Sensor, Body sim.Entity
}

// WallHit is the event of a wall stopping or turning a body. It comes once in each tick in which that happens.
type WallHit struct {
	Entity sim.Entity // the body
	Wall   sim.Entity // 0 for a wall of the map
	Point  space.Vec  // where the body's centre was; it may have slid on from there
	Normal space.Vec  // of length 1, pointing out of the wall
}

// OnContact runs for each [Contact] between a sensor that has the component A and a body that has the component B.
// What has been destroyed has no components, so a coin that two players reach in one tick goes to the first.
func OnContact[A, B any](fn func(w *sim.World, sensor, body sim.Entity)) sim.Handler {
	// Unlike sim.OnEvent around a closure, this keeps fn's name for the log of slow handlers.
	return sim.Handler(world.Handle(rules.OnEvent, reflect.TypeFor[Contact](), fn, func(core *world.World, _ ecs.ID, value any) error {
		w, contact := (*sim.World)(core), value.(*Contact)
		if sim.Col[A](w).Has(contact.Sensor) && sim.Col[B](w).Has(contact.Body) {
			fn(w, contact.Sensor, contact.Body)
		}
		return nil
	}))
}

// event is a Contact or a WallHit that waits to be put in order.
type event struct {
	time       float64 // within the tick, from 0 to 1
	wall       bool
	a, b       sim.Entity
	at, normal space.Vec
}

// compare puts a contact before a wall hit at the same time, so that a shot harms a door before it ends there.
func (e event) compare(f event) int {
	switch {
	case e.time != f.time:
		return cmp.Compare(e.time, f.time)
	case e.wall && !f.wall:
		return 1
	case f.wall && !e.wall:
		return -1
	}
	return cmp.Or(cmp.Compare(e.a, f.a), cmp.Compare(e.b, f.b))
}

func (c *cache) emit(w *sim.World) {
	if len(c.events) > 0 && !(*world.World)(w).Wants(reflect.TypeFor[WallHit]()) {
		c.events = slices.DeleteFunc(c.events, func(e event) bool { return e.wall })
	}
	slices.SortFunc(c.events, event.compare)
	for _, e := range c.events {
		if e.wall {
			sim.Emit(w, WallHit{Entity: e.a, Wall: e.b, Point: e.at, Normal: e.normal})
		} else {
			sim.Emit(w, Contact{Sensor: e.a, Body: e.b})
		}
	}
	c.events = c.events[:0]
}
