package schema

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unicode"
)

// These limit what a client may send in a field that has no max tag.
const (
	defaultMaxString = 1024
	defaultMaxList   = 256
)

// maxLeaves keeps a component small enough to compare on every change.
const maxLeaves = 4096

// ListMark is the first field of a list type, whose only other field is a slice.
type ListMark struct{}

// OptionalMark is the first field of an optional type, followed by the value and a bool.
type OptionalMark struct{}

// Compiler knows the named types that mean more than their underlying number.
type Compiler struct {
	Entities []reflect.Type
	Time     reflect.Type
	Timers   []reflect.Type
	Enums    map[reflect.Type][]string
}

// Compile describes a struct type. Its error names the field at fault and the fix.
func (c *Compiler) Compile(goType reflect.Type) (*Type, error) {
	if goType.Kind() != reflect.Struct || markOf(goType) != nil {
		return nil, fmt.Errorf("%v is not a struct; wrap it in one, as in struct{ Value %v }",
			goType, goType)
	}
	t, err := c.compile(goType, tag{}, place{})
	if err != nil {
		return nil, err
	}
	if n := t.countLeaves(); n > maxLeaves {
		return nil, fmt.Errorf("it holds %d values, and the most is %d; use a sim.List or split it",
			n, maxLeaves)
	}
	return t, nil
}

// place says where in a declaration the compiler is.
type place struct {
	path    string
	outer   []reflect.Type // The types that enclose this place.
	wrapped bool           // The place is inside a list or an optional, which is sent as bytes.
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("field %s %s", p.path, fmt.Sprintf(format, args...))
}

func (c *Compiler) compile(goType reflect.Type, tag tag, at place) (*Type, error) {
	if slices.Contains(at.outer, goType) {
		return nil, at.errorf("contains its own type; make the parts entities and link them with SetParent")
	}
	t := &Type{Go: goType, goKind: goType.Kind(), size: goType.Size()}
	var err error
	switch t.goKind {
	case reflect.Struct, reflect.Array:
		if tag.initial != nil {
			return nil, at.errorf("has a default, which only numbers, bools, strings and enums take")
		}
		at.outer = append(slices.Clip(at.outer), goType)
		if err := c.compileParts(t, tag, at); err != nil {
			return nil, err
		}
		// In a struct or an array, the tag has passed down to each part.
		t.Keep = tag.keep && markOf(goType) != nil
		for _, f := range t.Fields {
			t.properties |= f.Type.properties
		}
		if t.Elem != nil {
			t.properties = t.Elem.properties
		}
		return t, nil
	case reflect.Slice:
		return nil, at.errorf("is a slice, which a frame cannot share safely; use sim.List[%v]",
			goType.Elem())
	case reflect.Map:
		return nil, at.errorf("is a map, which a frame cannot share safely; " +
			"use a sim.List, or entities and an index")
	case reflect.Pointer:
		return nil, at.errorf("is a pointer, which cannot be saved; use sim.Optional[%v] or sim.Entity",
			goType.Elem())
	default:
		err = c.compileScalar(t, tag)
		t.properties = t.scalarProperties(tag)
	}
	if at.wrapped { // A struct that is smooth elsewhere, such as a position, is allowed here.
		t.Smooth = false
		t.Angle = false
	}
	if err == nil && tag.initial != nil {
		t.initial, err = t.parseValue("default", *tag.initial)
	}
	if err == nil {
		t.Keep = tag.keep
		err = t.setNeutral(tag)
	}
	if err != nil {
		return nil, at.errorf("%v", err)
	}
	return t, nil
}

// markOf returns the type of ListMark or OptionalMark if a type starts with one, and otherwise nil.
func markOf(goType reflect.Type) reflect.Type {
	if goType.Kind() == reflect.Struct && goType.NumField() > 0 {
		first := goType.Field(0).Type
		if first == reflect.TypeFor[ListMark]() || first == reflect.TypeFor[OptionalMark]() {
			return first
		}
	}
	return nil
}

// compileParts describes a type that holds others. Its tag passes down to them.
func (c *Compiler) compileParts(t *Type, tag tag, at place) (err error) {
	switch {
	case t.goKind == reflect.Array:
		t.Kind = Array
		t.Length = t.Go.Len()
		if t.Length == 0 {
			return at.errorf("is an array of length 0; remove it")
		}
		t.Elem, err = c.compile(t.Go.Elem(), tag, at)
	case markOf(t.Go) != nil && (tag.smooth || tag.angle):
		return at.errorf("is smooth inside a list or an optional, which are sent as bytes; move it out")
	case markOf(t.Go) != nil && tag.neutral != nil:
		return at.errorf("has a neutral value, but a list or an optional is empty when it is " +
			"neutral; remove it, or use keep")
	case markOf(t.Go) == reflect.TypeFor[OptionalMark]():
		t.Kind = Optional
		t.validAt = t.Go.Field(2).Offset
		at.wrapped = true
		t.Elem, err = c.compile(t.Go.Field(1).Type, tag, at)
	case markOf(t.Go) == reflect.TypeFor[ListMark]():
		t.Kind = List
		t.Max = orElse(tag.max, defaultMaxList)
		at.wrapped = true
		if *t.Max < 0 {
			return at.errorf("%v", errNegativeLength)
		}
		tag.max = nil
		t.Elem, err = c.compile(t.Go.Field(1).Type.Elem(), tag, at)
		if err != nil {
			return err
		}
		t.itemBytes = t.Elem.leastBytes()
		if t.itemBytes == 0 {
			return at.errorf("is a list of empty structs; use a number to count them")
		}
	case t.Go.PkgPath() == "time":
		return at.errorf("is a %v, which holds a pointer; use sim.Time, "+
			"or an int of Unix milliseconds for a date", t.Go)
	default:
		t.Kind = Struct
		err = c.compileFields(t, tag, at)
	}
	return err
}

func (c *Compiler) compileFields(t *Type, outer tag, at place) error {
	prefix := at.path
	if prefix != "" {
		prefix += "."
	}
	for f := range t.Go.Fields() {
		at.path = prefix + f.Name
		if !f.IsExported() {
			return at.errorf("is unexported; start its name with a capital letter")
		}
		name := wireName(f.Name)
		if slices.ContainsFunc(t.Fields, func(other Field) bool { return other.Name == name }) {
			return at.errorf("is %q to clients, and so is another field; rename one", name)
		}
		tag := outer
		tag.was = nil
		if text, ok := f.Tag.Lookup("orrery"); ok {
			var err error
			tag, err = parseTag(text)
			if err != nil {
				return at.errorf("%v", err)
			}
		}
		fieldType, err := c.compile(f.Type, tag, at)
		if err != nil {
			return err
		}
		t.Fields = append(t.Fields, Field{
			Name:   name,
			Type:   fieldType,
			Offset: f.Offset,
			Was:    tag.was,
		})
	}
	return nil
}

func (c *Compiler) compileScalar(t *Type, tag tag) error {
	zero := reflect.Zero(t.Go)
	switch {
	case t.goKind == reflect.Bool:
		t.Kind = Bool
	case t.goKind == reflect.String:
		t.Kind = String
		t.Max = orElse(tag.max, defaultMaxString)
	case slices.Contains(c.Entities, t.Go):
		t.Kind = Entity
	case t.Go == c.Time:
		t.Kind = Time
	case c.Enums[t.Go] != nil:
		t.Kind = Enum
		t.Names = c.Enums[t.Go]
	case t.goKind == reflect.Int64:
		t.Kind = Int64
		t.Min = tag.min
		t.Max = tag.max
	case t.goKind == reflect.Uint64:
		t.Kind = Uint64
		t.Min = tag.min
		t.Max = tag.max
	case zero.CanInt() || zero.CanUint() && t.goKind != reflect.Uintptr:
		t.Kind = Int
		t.IsTimer = slices.Contains(c.Timers, t.Go)
		t.Min, t.Max = intRange(t.Go, tag)
	case zero.CanFloat():
		t.Kind = Kind(t.goKind.String())
		t.Min = tag.min
		t.Max = tag.max
		if tag.step != 0 {
			t.Kind = Fixed
			t.Step = tag.step
			t.Smooth = tag.smooth || tag.angle
			t.Angle = tag.angle
		}
	default:
		return fmt.Errorf("is a %v, which is not data; use numbers, bools, strings, arrays, "+
			"structs, sim.Optional or sim.List", t.Go)
	}
	return tag.checkFor(t)
}

// intRange returns the part of a tag's range that both the Go type and the wire can hold.
func intRange(goType reflect.Type, tag tag) (low, high *float64) {
	bits := goType.Bits()
	least, most := 0.0, math.Ldexp(1, bits)-1
	if reflect.Zero(goType).CanInt() {
		least = -math.Ldexp(1, bits-1)
		most = math.Ldexp(1, bits-1) - 1
	}
	low = new(max(least, -MaxNumber, *orElse(tag.min, least)))
	high = new(min(most, MaxNumber, *orElse(tag.max, most)))
	return low, high
}

func orElse(given *float64, fallback float64) *float64 {
	if given != nil {
		return given
	}
	return &fallback
}

// wireName lowers a name's leading capitals: HP is hp, MaxHP is maxHP and HPLeft is hpLeft.
func wireName(goName string) string {
	runes := []rune(goName)
	for i, r := range runes {
		// The last of several capitals starts the next word, unless only a plural s follows it.
		startsWord := i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
		if !unicode.IsUpper(r) || startsWord {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}
