package client

import (
	"iter"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/sim"
)

// View is what a player saw at one tick. It never changes, so any goroutine may keep and read it.
type View replica.View

func (v *View) core() *replica.View { return (*replica.View)(v) }

// World returns the world that the view is of.
func (v *View) World() sim.WorldID {
	return sim.WorldID{Kind: v.core().World().Kind, Key: v.core().World().Key}
}

// Epoch returns a number that goes up with each new connection, change of world and rollback. When
// it changes, discard anything that you derived from earlier views.
func (v *View) Epoch() uint64 { return v.core().World().Epoch }

// RolledBack reports whether this epoch began because the world went back to an earlier state, after
// it or its server failed.
func (v *View) RolledBack() bool { return v.core().World().RolledBack }

// Self returns the player's or the spectator's own entity.
func (v *View) Self() sim.Entity { return sim.Entity(v.core().World().Self) }

// Tick returns the tick that the view is of.
func (v *View) Tick() uint64 { return v.core().Tick() }

// Now returns the world's time at the view's tick.
func (v *View) Now() sim.Time {
	return sim.Time(Res[world.Clock](v).Millis(v.Tick(), v.core().World().TickRate))
}

// Entities returns the entities in view, in order of id.
func (v *View) Entities() []sim.Entity { return replica.Entities[sim.Entity](v.core()) }

// Has reports whether an entity is in view.
func (v *View) Has(e sim.Entity) bool { return v.core().Has(uint64(e)) }

// Parent returns the entity that holds e, or 0 if e is a root or is not in view.
func (v *View) Parent(e sim.Entity) sim.Entity {
	parent, _ := Get[world.Parent](v, e)
	return sim.Entity(parent.Entity)
}

// Get returns an entity's component, and whether it is in view. It panics if T is not a component
// that clients can see.
func Get[T any](v *View, e sim.Entity) (T, bool) { return replica.Get[T](v.core(), uint64(e)) }

// All yields the entities in view that have a component, with its value, in order of id.
func All[T any](v *View) iter.Seq2[sim.Entity, T] {
	return replica.All[sim.Entity, T](v.core())
}

// Res returns a replicated resource.
func Res[T any](v *View) T {
	value, _ := Get[T](v, sim.Entity(ecs.ResourceID))
	return value
}
