package world

import (
	"errors"
	"unsafe"

	"github.com/orrery/orrery/internal/ecs"
)

// MaxDepth is the most entities on a path from a root to a leaf. It bounds every walk and recursion over a tree.
const MaxDepth = 64

// Parent is the component of every entity that is not a root. Its entity is always alive.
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
	slot, alive := w.table.Slot(child)
	if _, parentAlive := w.table.Slot(parent); !alive || parent != 0 && !parentAlive {
		return errors.New("it is no longer there")
	}
	if parent == 0 {
		w.columns[parentColumn].Remove(slot)
		return nil
	}
	if w.roster.byEntity[child] != nil {
		return errors.New("a player cannot be put inside anything")
	}
	depth := w.height(child)
	for above := parent; above != 0; above = w.Parent(above) {
		if depth++; above == child {
			return errors.New("it cannot be put inside itself")
		}
	}
	if depth > MaxDepth {
		return errors.New("things cannot be nested more than 64 deep")
	}
	(*Parent)(w.columns[parentColumn].Put(slot)).Entity = parent
	return nil
}

// SpawnIn makes a child. One that cannot be put in its parent is destroyed, since as a root everyone would see it.
func (w *World) SpawnIn(parent ecs.ID, components []any) ecs.ID {
	child := w.Spawn(components)
	err := w.SetParent(child, parent)
	if parent == 0 {
		err = errors.New("that is no entity")
	}
	if err != nil {
		w.Mistake("nothing was spawned in entity %d: %v", parent, err)
		w.Destroy(child)
	}
	return child
}

func (w *World) height(e ecs.ID) int {
	tallest := 0
	for _, child := range w.Children(e) {
		tallest = max(tallest, w.height(child))
	}
	return tallest + 1
}
