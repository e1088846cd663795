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

// Contact is the event that a body has begun to touch a [Sensor], even if it only passed through
// within a tick. An earlier handler may have destroyed either entity. [OnContact] checks for that.
type Contact struct {
	Sensor, Body sim.Entity
}

// WallHit is the event that a wall has stopped or deflected a body. It is emitted once in each tick
// in which that happens.
type WallHit struct {
	Entity sim.Entity // The entity whose body hit the wall.
	Wall   sim.Entity // The wall's entity, or 0 for a wall of the map.
	Point  space.Vec  // Where the body's centre was at the hit. It may have slid on from there.
	Normal space.Vec  // A unit vector that points out of the wall.
}

// OnContact runs for each [Contact] between a sensor that has the component A and a body that has
// the component B. It does not run if either has been destroyed, so a coin that two players reach
// in one tick goes to the first.
func OnContact[A, B any](fn func(w *sim.World, sensor, body sim.Entity)) sim.Handler {
	call := func(core *world.World, _ ecs.ID, value any) error {
		w, contact := (*sim.World)(core), value.(*Contact)
		if sim.Col[A](w).Has(contact.Sensor) && sim.Col[B](w).Has(contact.Body) {
			fn(w, contact.Sensor, contact.Body)
		}
		return nil
	}
	// Unlike sim.OnEvent around a closure, this keeps fn's name for the log of slow handlers.
	handler := world.Handle(rules.OnEvent, reflect.TypeFor[Contact](), fn, call)
	return sim.Handler(rules.WithContact(handler, reflect.TypeFor[A](), reflect.TypeFor[B]()))
}

// event is a Contact or a WallHit that has yet to be sorted and emitted.
type event struct {
	time float64 // The time within the tick, from 0 to 1.
	wall bool    // The event is a WallHit.
	// The sensor and the body of a Contact, or the body and the wall of a WallHit.
	a, b       sim.Entity
	at, normal space.Vec
}

// compare orders events by time. At the same time a contact comes before a wall hit, so that a shot
// damages a door before the door stops it.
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
