package sim

import (
	"fmt"
	"iter"
	"slices"

	"github.com/orrery/orrery/internal/schema"
)

// List is a sequence for use in declared types. It is immutable, so that copies can share it safely: the methods
// that change it return a new one. The zero List is empty.
type List[T any] struct {
	_     schema.ListMark
	items []T
}

// ListOf returns a list of the items.
func ListOf[T any](items ...T) List[T] { return List[T]{items: append([]T(nil), items...)} }

// Len counts the items.
func (l List[T]) Len() int { return len(l.items) }

// At returns item i. It panics if there is none.
func (l List[T]) At(i int) T { return l.items[i] }

// All yields the items with their indexes.
func (l List[T]) All() iter.Seq2[int, T] { return slices.All(l.items) }

// Slice returns the items in a new slice.
func (l List[T]) Slice() []T { return slices.Clone(l.items) }

// Append returns the list with items added at its end.
func (l List[T]) Append(items ...T) List[T] { return List[T]{items: slices.Concat(l.items, items)} }

// With returns the list with item i replaced.
func (l List[T]) With(i int, item T) List[T] {
	items := l.Slice()
	items[i] = item
	return List[T]{items: items}
}

// Without returns the list with item i taken out.
func (l List[T]) Without(i int) List[T] {
	return List[T]{items: slices.Concat(l.items[:i], l.items[i+1:])}
}

// String prints the list as a slice is printed.
func (l List[T]) String() string { return fmt.Sprint(l.items) }
