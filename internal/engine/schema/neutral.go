package schema

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// An input goes to its neutral value when its player lets go. sdk/js/src/codec/neutral.ts has the same
// rules for the page.

// setNeutral works out the neutral value of a scalar: its tag's, or else zero or the bound nearest
// to it.
func (t *Type) setNeutral(tag tag) error {
	if tag.neutral == nil {
		t.neutral = t.nearestZero()
		return nil
	}
	value, err := t.parseValue("neutral value", *tag.neutral)
	if err != nil {
		return err
	}
	if !t.allows(*tag.neutral) {
		return fmt.Errorf("has the neutral value %q, which is outside its limits", *tag.neutral)
	}
	if t.Kind == Fixed { // A client can send only whole steps.
		t.SetNumber(value.Addr().UnsafePointer(), t.Number(value.Addr().UnsafePointer()))
	}
	text := *tag.neutral
	if t.Kind == Bool {
		text = strconv.FormatBool(value.Bool())
	}
	t.neutral = value
	t.Neutral = &text
	return nil
}

// nearestZero returns the allowed value that is nearest to zero. It returns an invalid Value if
// zero itself is allowed.
func (t *Type) nearestZero() reflect.Value {
	var bound float64
	switch {
	case t.Min != nil && *t.Min > 0:
		bound = *t.Min
	case t.Max != nil && *t.Max < 0:
		bound = *t.Max
	default:
		return reflect.Value{}
	}
	if !reflect.Zero(t.Go).CanFloat() {
		bound = math.Copysign(math.Ceil(math.Abs(bound)), bound)
	}
	return reflect.ValueOf(bound).Convert(t.Go)
}

// allows reports whether a client could send the value that a tag's text stands for.
func (t *Type) allows(text string) bool {
	switch t.Kind {
	case Bool, Enum:
		return true
	case String:
		return float64(utf8.RuneCountInString(text)) <= *t.Max
	}
	x, err := strconv.ParseFloat(text, 64)
	finite := err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	return finite && (t.Min == nil || x >= *t.Min) && (t.Max == nil || x <= *t.Max)
}

// isKept reports whether a field keeps its value. An angle does unless it says otherwise, since 0
// is a direction too.
func (t *Type) isKept() bool { return t.Keep || t.Angle && t.Neutral == nil }

// Release sets the input at p to neutral, except for the fields that keep their value.
func (t *Type) Release(p unsafe.Pointer) {
	switch {
	case t.isKept():
	case t.Kind == Struct || t.Kind == Array:
		for i := range t.partCount() {
			part, at := t.part(p, i)
			part.Release(at)
		}
	default:
		t.setOrZero(p, t.neutral)
	}
}

// IsNeutral reports whether Release would leave the input at p as it is.
func (t *Type) IsNeutral(p unsafe.Pointer) bool {
	switch {
	case t.isKept():
		return true
	case t.Kind == Struct || t.Kind == Array:
		for i := range t.partCount() {
			part, at := t.part(p, i)
			if !part.IsNeutral(at) {
				return false
			}
		}
		return true
	case t.neutral.IsValid():
		return reflect.NewAt(t.Go, p).Elem().Equal(t.neutral)
	}
	return reflect.NewAt(t.Go, p).Elem().IsZero()
}
