package sim

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/space"
)

// Position is where an entity is. Every game has this component, as "position". Clients get it with
// a precision of 1/8, and interpolate it. It converts to and from [space.Vec].
//
// A root with a Position is seen from nearby, and a root without one is seen from everywhere. A
// player without a Position sees only the roots that have none.
type Position struct {
	X, Y float64 `orrery:"step=0.125,smooth"`
}

// Vec returns the position as a vector.
func (p Position) Vec() space.Vec { return space.Vec(p) }

// Position returns where an entity is, which for a child is where its root is. It is zero if that has no [Position].
func (w *World) Position(e Entity) space.Vec { return w.core().Position(ecs.ID(e)) }

// Teleport sets an entity's position so that clients show it jump there rather than glide.
func (w *World) Teleport(e Entity, to space.Vec) { w.core().Teleport(ecs.ID(e), to) }

// Within returns the roots whose position is at most radius from centre, in order of id.
func (w *World) Within(centre space.Vec, radius float64) []Entity {
	return w.AppendWithin(nil, centre, radius)
}

// AppendWithin is like [World.Within], but appends to a slice that the caller can reuse.
func (w *World) AppendWithin(dst []Entity, centre space.Vec, radius float64) []Entity {
	return sector.AppendWithin(w.core().Grid(), dst, centre, radius)
}
