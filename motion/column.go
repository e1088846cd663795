package motion

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
)

// column gives typed access to a component by slot, which is how watches report entities.
type column[T any] struct{ *ecs.Column }

func columnOf[T any](w *world.World) column[T] {
	return column[T]{w.Column(rules.Component, reflect.TypeFor[T]())}
}

func (c column[T]) has(slot ecs.Slot) bool { return c.Present().Has(slot) }

// at returns the value in a slot, which must have the component.
func (c column[T]) at(slot ecs.Slot) T { return *(*T)(c.At(slot)) }

// get returns zero for a slot that lacks the component.
func (c column[T]) get(slot ecs.Slot) (value T) {
	if c.has(slot) {
		value = c.at(slot)
	}
	return value
}

func (c column[T]) set(slot ecs.Slot, value T) { *(*T)(c.Put(slot)) = value }

// edit is like page, but the caller may write to the slots in word.
func (c column[T]) edit(page int, word uint64) []T {
	return unsafe.Slice((*T)(c.Edit(page, word)), ecs.PageSize)
}

// page returns the values of a page, in which some slot must have the component. The caller must
// not change them. It is a slice, because Go checks a pointer to an array by reading its first
// element, which is one more cache miss where few slots of a page are used.
func (c column[T]) page(page int) []T { return unsafe.Slice((*T)(c.Page(page)), ecs.PageSize) }
