package schema

import (
	"math"
	"reflect"
	"unsafe"
)

// Property is a flag that a scalar type may have. A type that holds others has all of their
// properties.
type Property uint8

// The properties.
const (
	// NamesEntities marks an entity that is not tagged as unchecked.
	NamesEntities Property = 1 << iota
	// MayNotFit marks a number whose type has values that the wire cannot carry.
	MayNotFit
)

func (t *Type) scalarProperties(tag tag) Property {
	switch {
	case t.Kind == Entity && !tag.unchecked:
		return NamesEntities
	case t.Kind == Fixed, t.size == 8 && (t.Kind == Int || t.Kind == Time):
		return MayNotFit
	}
	return 0
}

// Every reports whether a test holds for each scalar in the value at p that has a property.
func (t *Type) Every(p unsafe.Pointer, with Property, test func(scalar *Type, p unsafe.Pointer) bool) bool {
	if t.properties&with == 0 {
		return true
	}
	count := t.Length
	switch t.Kind {
	case Struct:
		for _, f := range t.Fields {
			if !f.Type.Every(unsafe.Add(p, f.Offset), with, test) {
				return false
			}
		}
		return true
	case Optional:
		return !*t.valid(p) || t.Elem.Every(p, with, test)
	case List:
		p, count = items(p)
	case Array:
	default:
		return test(t, p)
	}
	for i := range count {
		if !t.Elem.Every(t.Elem.index(p, i), with, test) {
			return false
		}
	}
	return true
}

// Sendable reports whether every number in the value at p reaches clients unchanged, apart from
// rounding to its step.
func (t *Type) Sendable(p unsafe.Pointer) bool { return t.Every(p, MayNotFit, fitsTheWire) }

func fitsTheWire(t *Type, p unsafe.Pointer) bool {
	if t.Kind == Fixed {
		return math.Abs(t.Float(p)/t.Step) <= MaxNumber
	}
	n := t.Int(p)
	return n <= MaxNumber && n >= -MaxNumber && (n >= 0 || t.goKind != reflect.Uint)
}
