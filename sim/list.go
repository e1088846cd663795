package sim

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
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

// MarshalJSON writes the list as an array, even if it is empty or holds bytes.
func (l List[T]) MarshalJSON() ([]byte, error) {
	pointers := make([]*T, len(l.items)) // Without the pointers, a []byte would be written in base64.
	for i := range l.items {
		pointers[i] = &l.items[i]
	}
	return json.Marshal(pointers)
}

// UnmarshalJSON reads an array, or null as the empty list. Copies of the list keep what they had.
func (l *List[T]) UnmarshalJSON(text []byte) error {
	var items []T
	if err := json.Unmarshal(text, &items); err != nil {
		return err
	}
	*l = ListOf(items...)
	return nil
}
