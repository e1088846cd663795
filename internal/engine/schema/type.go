// Package schema turns a game's plain structs into field tables, and reads and writes values
// through them.
package schema

import (
	"reflect"
	"slices"
)

// Kind says what sort of type a Type is. Its text is the name that the protocol uses.
type Kind string

// The kinds. docs/reference/protocol.md says how each is written.
const (
	Bool     Kind = "bool"
	Int      Kind = "int"
	Int64    Kind = "int64"
	Uint64   Kind = "uint64"
	Float32  Kind = "float32"
	Float64  Kind = "float64"
	Fixed    Kind = "fixed"
	Enum     Kind = "enum"
	Entity   Kind = "entity"
	Time     Kind = "time"
	String   Kind = "string"
	Optional Kind = "optional"
	List     Kind = "list"
	Array    Kind = "array"
	Struct   Kind = "struct"
)

// MaxNumber bounds the whole numbers on the wire, so that they and their differences are exact in
// JavaScript.
const MaxNumber = 1e15

// Type describes the values of a Go type. It is immutable once compiled. A Type that was read from
// JSON has no Go type, so it can describe a value but not read or write one.
type Type struct {
	Kind   Kind     `json:"kind"`
	Fields []Field  `json:"fields,omitempty"`
	Elem   *Type    `json:"elem,omitempty"`
	Length int      `json:"length,omitempty"`
	Names  []string `json:"names,omitempty"`
	Step   float64  `json:"step,omitempty"`
	Smooth bool     `json:"smooth,omitempty"`
	Angle  bool     `json:"angle,omitempty"`
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`

	Neutral *string `json:"neutral,omitempty"` // The text of the neutral tag, if there is one.
	// In an input, it keeps its value when the player lets go.
	Keep bool `json:"keep,omitempty"`

	Go         reflect.Type `json:"-"`
	IsTimer    bool         `json:"-"` // The type is an Int that holds a timer's id.
	goKind     reflect.Kind
	properties Property
	size       uintptr
	validAt    uintptr       // For an optional, the offset of its flag. Its value is at offset 0.
	itemBytes  int           // For a list, the fewest bytes that an item takes, which is 1 or more.
	initial    reflect.Value // The value of the default tag, if there is one.
	// The value in an input that has been let go. It is invalid if that is zero.
	neutral reflect.Value
}

// Field is one field of a struct.
type Field struct {
	Name string `json:"name"`
	Type *Type  `json:"type"`

	Offset uintptr  `json:"-"`
	Was    []string `json:"-"` // The field's former names, as clients would know them.
}

// Manifest lists the types that clients meet. A type's number on the wire is its index.
type Manifest struct {
	Components []Entry `json:"components"`
	Inputs     []Entry `json:"inputs"`
	Commands   []Entry `json:"commands"`
	Messages   []Entry `json:"messages"`
}

// Entry is a type under its declared name.
type Entry struct {
	Name     string `json:"name"`
	Resource bool   `json:"resource,omitempty"`
	Type     *Type  `json:"type"`
}

// SameLayout reports whether a value written as t can be read as other. Limits may differ, and
// other may have more names at the end of an enum.
func (t *Type) SameLayout(other *Type) bool {
	if t == nil || other == nil {
		return t == other
	}
	if t.Kind != other.Kind || t.Length != other.Length || t.Step != other.Step || t.Smooth != other.Smooth ||
		len(t.Fields) != len(other.Fields) || !t.Elem.SameLayout(other.Elem) {
		return false
	}
	if len(t.Names) > len(other.Names) || !slices.Equal(t.Names, other.Names[:len(t.Names)]) {
		return false
	}
	for i, f := range t.Fields {
		if f.Name != other.Fields[i].Name || !f.Type.SameLayout(other.Fields[i].Type) {
			return false
		}
	}
	return true
}
