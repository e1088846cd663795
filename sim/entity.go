package sim

import "github.com/orrery/orrery/internal/engine/ecs"

// Entity names a thing in a world. No id is given out twice under one world's name, even after a crash, so a reference
// that outlives its target finds nothing. 0 is no entity.
type Entity uint64

// Spawn makes an entity with the given components.
func (w *World) Spawn(components ...any) Entity { return Entity(w.core().Spawn(components)) }

// SpawnIn makes an entity inside another: see [World.SetParent]. If the parent is not alive, or its tree is too deep,
// that is reported as a mistake, and the new entity is destroyed.
func (w *World) SpawnIn(parent Entity, components ...any) Entity {
	return Entity(w.core().SpawnIn(ecs.ID(parent), components))
}

// Add gives an entity the given components, in place of any of their types that it has.
func (w *World) Add(e Entity, components ...any) { w.core().Add(ecs.ID(e), components) }

// Destroy ends an entity, all that it holds and their timers. At once they are no longer alive, and no join, query
// or Has finds them; [Column.Get] still reads their last values until the end of the tick, but not in a later
// command. Destroying what is dead does nothing. What is asleep is destroyed as it wakes. What has left with a
// character is out of reach, and that is reported as a mistake if it left since the world opened.
//
// A player's entity cannot be destroyed: see [World.Kick].
func (w *World) Destroy(e Entity) { w.core().Destroy(ecs.ID(e)) }

// Alive reports whether e is an entity of this world that has not been destroyed.
func (w *World) Alive(e Entity) bool {
	_, alive := w.core().Table().Slot(ecs.ID(e))
	return alive
}

// SetParent puts child inside parent, like a sword in a bag, or makes it a root again if parent is 0.
//
// A child is destroyed with its parent, is wherever its root is, and is seen only by the player who is its root
// unless it is [Public] or has an [Audience]. A root that is put in a player, or in a tree with a [Position], loses
// its own. A child that becomes a root gets its holder's Position and Audience, unless it has its own.
//
// SetParent changes nothing and returns an error that is fit to show to a player if either entity is not alive,
// child is a player, or the tree would loop or be more than 64 deep.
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
