package sim

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// Column holds one type of component for all of a world's entities.
//
// Writing to a component that is not there is a mistake: the write has no effect, the server logs
// it, and a test fails. A handler that makes a mistake is undone when it returns.
type Column[T any] struct {
	column *ecs.Column // This must be the only field, or converting a Column to a Term would allocate.
}

// Col returns the column of a component or an input. Take it once, before a loop.
func Col[T any](w *World) Column[T] {
	return Column[T]{w.core().Column(rules.Component, reflect.TypeFor[T]())}
}

// Has reports whether e is alive and has the component.
func (c Column[T]) Has(e Entity) bool { return c.column.Has(ecs.ID(e)) }

// Get returns a copy of e's component, or zero if it has none.
func (c Column[T]) Get(e Entity) T { return *(*T)(c.column.Read(ecs.ID(e))) }

// Mut returns a pointer to e's component, and marks the component as changed. The pointer is valid
// until the system or handler returns, or the component is removed.
//
// After a query (an index, Within or Sees), call Mut again before you write. Otherwise later
// queries in the same system may see the old value.
func (c Column[T]) Mut(e Entity) *T {
	return (*T)(c.column.Mut(ecs.ID(e), unsafe.Sizeof(*new(T)), (*ecs.Column).Write))
}

// Set gives e the component, or replaces the one that it has.
func (c Column[T]) Set(e Entity, value T) {
	if slot, alive := c.column.Table().Slot(ecs.ID(e)); alive {
		*(*T)(c.column.Put(slot)) = value
	} else {
		c.column.Table().Mistake("a %v was set on entity %d, which is not alive; check Alive first", reflect.TypeFor[T](), e)
	}
}

// Remove removes the component from e, if e has it.
func (c Column[T]) Remove(e Entity) {
	if slot, alive := c.column.Table().Slot(ecs.ID(e)); alive {
		c.column.Remove(slot)
	}
}

// Len counts the entities that have the component.
func (c Column[T]) Len() int {
	c.column.Table().StopIfHalted()
	return c.column.Len()
}

func (c Column[T]) term() ecs.Term { return ecs.Term{Column: c.column} }
