package schema

import (
	"fmt"
	"slices"
)

// Layout is all that is needed to read what AppendExact wrote, after the Go type is gone. Tags are
// not part of it.
type Layout struct {
	// Kind is Go's name for a bool, a number or a string, or else enum, entity, time, timer,
	// optional, list, array or struct.
	Kind   string        `json:"kind"`
	Fields []LayoutField `json:"fields,omitempty"`
	Elem   *Layout       `json:"elem,omitempty"`
	Length int           `json:"length,omitempty"`
	Base   string        `json:"base,omitempty"` // An enum's integer type.
	Names  []string      `json:"names,omitempty"`
}

// LayoutField is one field of a struct's layout.
type LayoutField struct {
	Name string `json:"name"`
	Layout
}

// numberRange says which values a kind of number can hold.
type numberRange struct {
	bits          int // The bits of magnitude that it holds exactly.
	signed, float bool
}

var numbers = map[string]numberRange{
	"int8":    {bits: 7, signed: true},
	"int16":   {bits: 15, signed: true},
	"int32":   {bits: 31, signed: true},
	"int64":   {bits: 63, signed: true},
	"int":     {bits: 63, signed: true},
	"uint8":   {bits: 8},
	"uint16":  {bits: 16},
	"uint32":  {bits: 32},
	"uint64":  {bits: 64},
	"uint":    {bits: 64},
	"float32": {bits: 24, signed: true, float: true},
	"float64": {bits: 53, signed: true, float: true},
}

func (n numberRange) holds(other numberRange) bool {
	return n.bits >= other.bits && (n.signed || !other.signed) && (n.float || !other.float)
}

// Layout describes how t is stored.
func (t *Type) Layout() *Layout {
	l := &Layout{Kind: t.layoutKind(), Length: t.Length, Names: t.Names}
	if t.Kind == Enum {
		l.Base = t.goKind.String()
	}
	if t.Elem != nil {
		l.Elem = t.Elem.Layout()
	}
	for _, f := range t.Fields {
		l.Fields = append(l.Fields, LayoutField{f.Name, *f.Type.Layout()})
	}
	return l
}

func (t *Type) layoutKind() string {
	switch {
	case t.IsTimer:
		return "timer"
	case t.Kind == Int || t.Kind == Fixed:
		return t.goKind.String()
	}
	return string(t.Kind)
}

// Check returns an error for a layout that no type could have. A layout that was read from JSON is
// safe to use only if it passes.
func (l *Layout) Check() error {
	switch Kind(l.Kind) {
	case Bool, String, Enum, Entity, Time, "timer":
	case Optional, List, Array:
		if l.Elem == nil {
			return fmt.Errorf("it has a %s of nothing", l.Kind)
		}
		if err := l.Elem.Check(); err != nil {
			return err
		}
		if Kind(l.Kind) == Array && l.Length < 1 || Kind(l.Kind) == List && l.Elem.empty() {
			return fmt.Errorf("it has an empty %s", l.Kind)
		}
	case Struct:
		for i, f := range l.Fields {
			if slices.ContainsFunc(l.Fields[:i], func(other LayoutField) bool {
				return other.Name == f.Name
			}) {
				return fmt.Errorf("it has the field %q twice", f.Name)
			}
			if err := f.Check(); err != nil {
				return err
			}
		}
	default:
		if _, known := numbers[l.Kind]; !known {
			return fmt.Errorf("it has the unknown kind %q", l.Kind)
		}
	}
	return nil
}

// empty reports whether a value takes no bytes.
func (l *Layout) empty() bool {
	if Kind(l.Kind) == Array {
		return l.Elem.empty()
	}
	return Kind(l.Kind) == Struct && !slices.ContainsFunc(l.Fields, func(f LayoutField) bool {
		return !f.empty()
	})
}

func (l *Layout) String() string {
	switch Kind(l.Kind) {
	case Optional:
		return fmt.Sprintf("Optional[%v]", l.Elem)
	case List:
		return fmt.Sprintf("List[%v]", l.Elem)
	case Array:
		return fmt.Sprintf("[%d]%v", l.Length, l.Elem)
	}
	return l.Kind
}

// skip passes over a value.
func (d *decoder) skip(l *Layout) (err *ValueError) {
	count := 0
	switch Kind(l.Kind) {
	case Struct:
		for i := 0; i < len(l.Fields) && err == nil; i++ {
			err = d.skip(&l.Fields[i].Layout)
		}
	case Bool, Optional:
		var set bool
		err = d.flag(&set)
		if set && Kind(l.Kind) == Optional {
			count = 1
		}
	case String:
		var size int
		size, err = d.length()
		d.rest = d.rest[size:]
	case List:
		count, err = d.length()
	case Array:
		if !l.empty() {
			count = l.Length
		}
	case Float32:
		_, err = d.float(4)
	default:
		_, err = d.integer(l.wide())
	}
	for ; count > 0 && err == nil; count-- {
		err = d.skip(l.Elem)
	}
	return err
}

// wide reports whether a value always takes eight bytes.
func (l *Layout) wide() bool {
	return Kind(l.Kind) == Int64 || Kind(l.Kind) == Uint64 || Kind(l.Kind) == Float64
}
