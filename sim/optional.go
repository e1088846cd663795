package sim

import "github.com/orrery/orrery/internal/schema"

// Optional is a value that may be missing, for use in declared types. The zero Optional is missing, and TypeScript
// sees that as null.
type Optional[T any] struct {
	_     schema.OptionalMark
	value T
	valid bool
}

// Some returns an Optional that holds value.
func Some[T any](value T) Optional[T] { return Optional[T]{value: value, valid: true} }

// Get returns the value, and whether there is one.
func (o Optional[T]) Get() (T, bool) { return o.value, o.valid }

// Or returns the value, or fallback if there is none.
func (o Optional[T]) Or(fallback T) T {
	if o.valid {
		return o.value
	}
	return fallback
}
