package sim

import "github.com/orrery/orrery/internal/engine/ecs"

// Entity identifies a thing in a world. 0 means no entity. An id is never used twice under one
// world's name, even after a crash, so a reference to a destroyed entity finds nothing.
type Entity uint64

// Spawn makes an entity with the given components.
func (w *World) Spawn(components ...any) Entity { return Entity(w.core().Spawn(components)) }

// SpawnIn makes an entity inside another: see [World.SetParent]. It is a mistake if the parent is
// not alive or its tree is too deep, and the new entity is then destroyed.
func (w *World) SpawnIn(parent Entity, components ...any) Entity {
	return Entity(w.core().SpawnIn(ecs.ID(parent), components))
}

// Add gives an entity the given components, replacing any of the same types.
func (w *World) Add(e Entity, components ...any) { w.core().Add(ecs.ID(e), components) }

// Destroy destroys an entity and everything that it holds, and cancels their timers. They stop
// being alive at once, so no join, query or Has finds them. [Column.Get] still reads their last
// values until the end of the tick, except in a later command.
//
// Destroying a dead entity does nothing. An entity that is asleep is destroyed when it wakes. An
// entity that has left with a character cannot be reached, and if it left since the world opened,
// the call is reported as a mistake.
//
// A player's entity cannot be destroyed: see [World.Kick].
func (w *World) Destroy(e Entity) { w.core().Destroy(ecs.ID(e)) }

// Alive reports whether e is an entity of this world that has not been destroyed.
func (w *World) Alive(e Entity) bool {
	_, alive := w.core().Table().Slot(ecs.ID(e))
	return alive
}

// SetParent puts child inside parent, like a sword in a bag. If parent is 0, it makes child a root
// again.
//
// A child is destroyed with its parent, and is wherever its root is. Only the player who is its
// root sees it, unless it is [Public] or is given an [Audience] as a child. A root loses its
// [Position] when it is put inside a player, or inside a tree that has a Position. A child that
// becomes a root gets its former holder's Position, unless it was given one in this tick. It also
// gets that holder's Audience, unless it has its own.
//
// SetParent changes nothing, and returns an error that can be shown to a player, if either entity
// is not alive, if child is a player, or if the tree would loop or be more than 64 deep.
func (w *World) SetParent(child, parent Entity) error {
	return w.core().SetParent(ecs.ID(child), ecs.ID(parent))
}

// Parent returns the entity that holds e, or 0 if e is a root.
func (w *World) Parent(e Entity) Entity { return Entity(w.core().Parent(ecs.ID(e))) }

// Root returns the top of e's tree, which is e if nothing holds it.
func (w *World) Root(e Entity) Entity { return Entity(w.core().Root(ecs.ID(e))) }

// Children returns the entities that e holds directly, in order of id.
func (w *World) Children(e Entity) []Entity {
	var children []Entity
	for _, child := range w.core().Children(ecs.ID(e)) {
		children = append(children, Entity(child))
	}
	return children
}
