package world

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/space"
)

// MaxDepth is the most entities on a path from a root to a leaf. It bounds every walk over a tree.
const MaxDepth = 64

// Parent is the built-in component of every entity that is not a root. The entity that it names is
// always alive.
type Parent struct{ Entity ecs.ID }

func parentOf(p unsafe.Pointer) ecs.ID { return (*Parent)(p).Entity }

// Parent returns the entity that holds e, or 0.
func (w *World) Parent(e ecs.ID) ecs.ID { return parentOf(w.columns[parentColumn].Read(e)) }

// Root returns the top of e's tree.
func (w *World) Root(e ecs.ID) ecs.ID {
	for parent := w.Parent(e); parent != 0; parent = w.Parent(e) {
		e = parent
	}
	return e
}

// Children returns the entities that e holds, oldest first.
func (w *World) Children(e ecs.ID) []ecs.ID {
	if w.columns[parentColumn].Len() == 0 {
		return nil
	}
	return ecs.Find[ecs.ID](w.children, e)
}

// SetParent puts child in parent, or makes it a root if parent is 0. Its errors are fit to show to a player.
func (w *World) SetParent(child, parent ecs.ID) error {
	holder := w.Parent(child)
	wasCarried := w.isCarried(child)
	if err := w.attach(child, parent); err != nil {
		return err
	}
	slot, _ := w.table.Slot(child)
	if !wasCarried && w.isCarried(child) {
		w.columns[positionColumn].Remove(slot) // A carried entity is wherever its root is.
	}
	switch {
	case holder == 0 && parent != 0:
		w.pickUp(slot)
	case holder != 0 && parent == 0:
		w.setDown(slot, holder)
	}
	return nil
}

// isCarried reports whether e is inside a root that has a position, or inside a player, who may get one.
func (w *World) isCarried(e ecs.ID) bool {
	root := w.Root(e)
	return root != e && (w.columns[positionColumn].Has(root) || w.roster.has(root))
}

// inheritedAudience is the built-in event "_inheritedAudience". It marks an entity whose Audience is
// only a copy of its last holder's, and records that copy. It is kept in a timer: see keepForever.
type inheritedAudience struct{ Groups string }

// rootAudience is the built-in event "_rootAudience". It marks a child that brought its Audience with
// it from when it was a root, and records that Audience. That was given to hide the entity, so it
// must not show it in a bag. The mark is kept in a timer too.
type rootAudience struct{ Groups string }

func (w *World) describeAudience(slot ecs.Slot) string {
	return fmt.Sprintf("%q", groupsAt(w.columns[audienceColumn], slot))
}

// findMark returns an entity's mark of type T and the timer that keeps it, or nils.
func findMark[T any](w *World, slot ecs.Slot) (*T, *timer) {
	for _, t := range w.timers.byEntity[w.table.ID(slot)] {
		if mark, ok := t.value.(*T); ok {
			return mark, t
		}
	}
	return nil, nil
}

// setDown is called for a child that has become a root. So that it stays where it was, it gets its
// former holder's position, unless the game has just given it one. So that it stays as hidden as it
// was, it gets that holder's Audience, unless it has its own.
func (w *World) setDown(slot ecs.Slot, holder ecs.ID) {
	positions, audiences := w.columns[positionColumn], w.columns[audienceColumn]
	at := w.Position(holder)
	switch {
	case !positions.Has(w.Root(holder)):
	case !positions.Present().Has(slot):
		*(*space.Vec)(positions.Put(slot)) = at
	case !w.wasJustPlaced(slot):
		w.Teleport(w.table.ID(slot), at)
	}
	if limits := w.audiencesOf(holder); limits != nil && !audiences.Present().Has(slot) {
		*(*[]string)(audiences.Put(slot)) = commonGroups(limits)
		w.keepForever(0, w.table.ID(slot), &inheritedAudience{w.describeAudience(slot)})
	}
	if _, t := findMark[rootAudience](w, slot); t != nil {
		w.removeTimer(t)
	}
}

// wasJustPlaced reports whether the game has written a child's position in this tick. An older one
// says nothing of where the child is, since its holder may have carried it anywhere.
func (w *World) wasJustPlaced(slot ecs.Slot) bool {
	wokeAt, justWoke := w.wokenChildren[w.table.ID(slot)]
	if justWoke { // Waking has marked the position as written.
		return wokeAt != *(*space.Vec)(w.Positions().At(slot))
	}
	return w.frames.Written(w.Positions(), slot)
}

// noteWokenChildren remembers, for the rest of the tick, the positions with which children have woken.
func (w *World) noteWokenChildren(slots []ecs.Slot) {
	for _, slot := range slots {
		if !w.Parents().Present().Has(slot) || !w.Positions().Present().Has(slot) {
			continue
		}
		if w.wokenChildren == nil {
			w.wokenChildren = map[ecs.ID]space.Vec{}
		}
		w.wokenChildren[w.table.ID(slot)] = *(*space.Vec)(w.Positions().At(slot))
	}
}

// pickUp is called for a root that has become a child. It loses the Audience that setDown gave it,
// unless the game has changed that since. An Audience of its own is marked as a root's.
func (w *World) pickUp(slot ecs.Slot) {
	audiences := w.columns[audienceColumn]
	if mark, t := findMark[inheritedAudience](w, slot); mark != nil {
		if audiences.Present().Has(slot) && mark.Groups == w.describeAudience(slot) {
			audiences.Remove(slot)
		}
		w.removeTimer(t)
	}
	if audiences.Present().Has(slot) {
		w.keepForever(0, w.table.ID(slot), &rootAudience{w.describeAudience(slot)})
	}
}

// attach checks and sets an entity's parent, and leaves its position and Audience alone.
func (w *World) attach(child, parent ecs.ID) error {
	slot, alive := w.table.Slot(child)
	if !alive || parent != 0 && !w.isAlive(parent) {
		return errors.New("it is no longer there")
	}
	if parent == 0 {
		w.columns[parentColumn].Remove(slot)
		return nil
	}
	if w.roster.has(child) {
		return errors.New("a player cannot be put inside anything")
	}
	depth := w.height(child)
	for above := parent; above != 0; above = w.Parent(above) {
		depth++
		if above == child {
			return errors.New("it cannot be put inside itself")
		}
	}
	if depth > MaxDepth {
		return errors.New("things cannot be nested more than 64 deep")
	}
	(*Parent)(w.columns[parentColumn].Put(slot)).Entity = parent
	return nil
}

// SpawnIn makes a child. If that cannot be put in its parent it is destroyed, because as a root it
// would be seen by everyone.
func (w *World) SpawnIn(parent ecs.ID, components []any) ecs.ID {
	child := w.Spawn(components)
	err := w.attach(child, parent)
	if parent == 0 {
		err = errors.New("that is no entity")
	}
	if err != nil {
		w.Mistake("nothing was spawned in entity %d: %v", parent, err)
		w.Destroy(child)
	}
	return child
}

// height returns the most entities on a path from e down to a leaf.
func (w *World) height(e ecs.ID) int {
	tallest := 0
	for _, child := range w.Children(e) {
		tallest = max(tallest, w.height(child))
	}
	return tallest + 1
}
