package schema

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// tag is a parsed `orrery:"..."`.
type tag struct {
	min, max      *float64
	step          float64
	smooth, angle bool
	unchecked     bool
	initial       *string
	neutral       *string
	keep          bool
	was           []string
}

func parseTag(text string) (tag, error) {
	var t tag
	for option := range strings.SplitSeq(text, ",") {
		key, value, valued := strings.Cut(strings.TrimSpace(option), "=")
		number, err := strconv.ParseFloat(value, 64)
		needsNumber := key == "min" || key == "max" || key == "step"
		if needsNumber && (err != nil || math.IsNaN(number) || math.IsInf(number, 0)) {
			return t, fmt.Errorf("has %q in its tag; give it a number, as in %s=10", option, key)
		}
		if (key == "smooth" || key == "angle" || key == "unchecked" || key == "keep") && valued {
			return t, fmt.Errorf("has %q in its tag; write %s alone, or leave it out", option, key)
		}
		switch key {
		case "min":
			t.min = &number
		case "max":
			t.max = &number
		case "step":
			t.step = number
			if number < 1e-9 {
				return t, fmt.Errorf("has %q in its tag; a step is at least 1e-9", option)
			}
		case "smooth":
			t.smooth = true
		case "angle":
			t.angle = true
		case "unchecked":
			t.unchecked = true
		case "was":
			t.was = append(t.was, wireName(value))
		case "default":
			t.initial = &value
		case "neutral":
			t.neutral = &value
		case "keep":
			t.keep = true
		default:
			return t, fmt.Errorf("has %q in its tag; the options are min, max, step, smooth, "+
				"angle, unchecked, neutral, keep, default and was", option)
		}
	}
	if t.keep && t.neutral != nil {
		return t, errors.New("has both keep and neutral in its tag; choose one")
	}
	return t, nil
}

var errNegativeLength = errors.New("allows no value: its max is a length, so make it 0 or more")

// checkFor refuses the options that make no sense for a scalar type.
func (tag tag) checkFor(t *Type) error {
	switch {
	case (tag.smooth || tag.angle) && t.Kind != Fixed:
		return errors.New(`is smooth, so it must be a float with a step, as in orrery:"step=0.01,smooth"`)
	case tag.unchecked && t.Kind != Entity:
		return errors.New("is unchecked, which only a sim.Entity can be")
	case tag.step != 0 && t.Kind != Fixed:
		return errors.New("has a step, which only floats take")
	case tag.min != nil && t.Min == nil, tag.max != nil && t.Max == nil:
		return errors.New("has a limit that its type does not take; " +
			"numbers take min and max, strings and lists max")
	case t.Kind == String && *t.Max < 0:
		return errNegativeLength
	case t.Min != nil && t.Max != nil && *t.Min > *t.Max:
		return fmt.Errorf("allows no value: its least is %v and its greatest %v", *t.Min, *t.Max)
	}
	return nil
}

// parseValue reads a value from a tag. Its errors call the value what.
func (t *Type) parseValue(what, text string) (reflect.Value, error) {
	v := reflect.New(t.Go).Elem()
	var err error
	if t.Kind == Enum {
		index := slices.Index(t.Names, text)
		if index < 0 {
			return v, fmt.Errorf("has the %s %q; use one of %s", what, text, strings.Join(t.Names, ", "))
		}
		text = strconv.Itoa(index)
	}
	switch {
	case t.Kind == String:
		v.SetString(text)
	case t.Kind == Bool:
		var b bool
		b, err = strconv.ParseBool(text)
		v.SetBool(b)
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(text, 10, t.Go.Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(text, 10, t.Go.Bits())
		v.SetUint(n)
	default:
		var x float64
		x, err = strconv.ParseFloat(text, t.Go.Bits())
		v.SetFloat(x)
	}
	if err != nil {
		return v, fmt.Errorf("has the %s %q, which does not fit %v", what, text, t.Go)
	}
	return v, nil
}

// Reset gives the value at p its defaults, and zero where it has none.
func (t *Type) Reset(p unsafe.Pointer) {
	if t.Kind != Struct && t.Kind != Array {
		t.setOrZero(p, t.initial)
		return
	}
	for i := range t.partCount() {
		part, at := t.part(p, i)
		part.Reset(at)
	}
}
