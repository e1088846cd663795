package sim

import (
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/schema"
)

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

// MarshalJSON writes the value, or null if there is none.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.valid {
		return []byte("null"), nil
	}
	return json.Marshal(&o.value)
}

// UnmarshalJSON reads a value, or null as none.
func (o *Optional[T]) UnmarshalJSON(text []byte) error {
	var value *T
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	*o = Optional[T]{}
	if value != nil {
		*o = Some(*value)
	}
	return nil
}
