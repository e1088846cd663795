package schema

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// ValueError says why a value was refused. It never quotes a client's text.
type ValueError struct {
	Path    string // The field at fault, such as "items.2.count".
	Problem string
	Range   bool // The value was well formed, but is not allowed.
}

func (e *ValueError) Error() string {
	if e.Path == "" {
		return "the value " + e.Problem
	}
	return e.Path + " " + e.Problem
}

// within puts the name of the enclosing field at the front of the error's path.
func (e *ValueError) within(name string) *ValueError {
	if e.Path != "" {
		name += "."
	}
	e.Path = name + e.Path
	return e
}

func malformed(problem string) *ValueError { return &ValueError{Problem: problem} }

func outOfRange(format string, args ...any) *ValueError {
	return &ValueError{Problem: fmt.Sprintf(format, args...), Range: true}
}

// Decode reads the whole of src into the zero value at p, trusting it to keep to the type's limits.
func (t *Type) Decode(src []byte, p unsafe.Pointer) error {
	return t.decodeWhole(decoder{rest: src}, p)
}

// DecodeUntrusted is like Decode, for what a client sent. It checks every limit, and that every
// float is finite.
func (t *Type) DecodeUntrusted(src []byte, p unsafe.Pointer) error {
	return t.decodeWhole(decoder{rest: src, strict: true}, p)
}

func (t *Type) decodeWhole(d decoder, p unsafe.Pointer) error {
	return d.finish(d.value(t, p))
}

type decoder struct {
	rest   []byte // The bytes that have not been read yet.
	strict bool   // The bytes are untrusted, so limits are checked.
}

func (d *decoder) value(t *Type, p unsafe.Pointer) *ValueError {
	switch t.Kind {
	case Bool:
		return d.flag((*bool)(p))
	case Int64, Uint64, Float32, Float64:
		return d.fixedWidth(t, p)
	case String:
		return d.text(t, (*string)(p))
	case Optional:
		if err := d.flag(t.valid(p)); err != nil || !*t.valid(p) {
			return err
		}
		return d.value(t.Elem, p)
	case List:
		count, err := d.count(t.itemBytes)
		if err != nil {
			return err
		}
		if d.strict && float64(count) > *t.Max {
			return outOfRange("has %d items, and the most is %v", count, *t.Max)
		}
		return d.sequence(t.Elem, t.makeItems(p, count), count)
	case Array:
		return d.sequence(t.Elem, p, t.Length)
	case Struct:
		for _, f := range t.Fields {
			if err := d.value(f.Type, unsafe.Add(p, f.Offset)); err != nil {
				return err.within(f.Name)
			}
		}
		return nil
	}
	return d.number(t, p)
}

func (d *decoder) sequence(t *Type, first unsafe.Pointer, count int) *ValueError {
	for i := range count {
		if err := d.value(t, t.index(first, i)); err != nil {
			return err.within(strconv.Itoa(i))
		}
	}
	return nil
}

func (d *decoder) flag(p *bool) *ValueError {
	if len(d.rest) == 0 {
		return malformed("is cut short")
	}
	if d.rest[0] > 1 {
		return malformed("is neither true nor false")
	}
	*p = d.rest[0] == 1
	d.rest = d.rest[1:]
	return nil
}

// leastBytes returns the size on the wire of the type's shortest value. No saved value is shorter
// either.
func (t *Type) leastBytes() (n int) {
	switch t.Kind {
	case Int64, Uint64, Float32, Float64:
		return int(t.size)
	case Array:
		return t.Length * t.Elem.leastBytes()
	case Struct:
		for _, f := range t.Fields {
			n += f.Type.leastBytes()
		}
		return n
	}
	return 1
}

func (d *decoder) length() (int, *ValueError) { return d.count(1) }

// count reads a count of items that take at least each bytes apiece. It checks that so many are
// left, so a false count cannot make the caller allocate much.
func (d *decoder) count(each int) (int, *ValueError) {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > uint64((len(d.rest)-size)/each) {
		return 0, malformed("is cut short")
	}
	d.rest = d.rest[size:]
	return int(n), nil
}

func (d *decoder) text(t *Type, p *string) *ValueError {
	size, err := d.length()
	if err != nil {
		return err
	}
	text := d.rest[:size]
	if d.strict && !utf8.Valid(text) {
		return malformed("is not UTF-8")
	}
	if n := utf8.RuneCount(text); d.strict && float64(n) > *t.Max {
		return outOfRange("has %d characters, and the most is %v", n, *t.Max)
	}
	*p = string(text)
	d.rest = d.rest[size:]
	return nil
}

// fixedWidth reads a number that always takes four or eight bytes.
func (d *decoder) fixedWidth(t *Type, p unsafe.Pointer) *ValueError {
	if len(d.rest) < int(t.size) {
		return malformed("is cut short")
	}
	src := d.rest
	d.rest = d.rest[t.size:]
	switch t.Kind {
	case Float32:
		*(*float32)(p) = math.Float32frombits(binary.LittleEndian.Uint32(src))
	case Float64:
		*(*float64)(p) = math.Float64frombits(binary.LittleEndian.Uint64(src))
	case Int64:
		*(*int64)(p) = int64(binary.LittleEndian.Uint64(src))
		return d.checkLimits(t, float64(*(*int64)(p)), 0)
	default:
		*(*uint64)(p) = binary.LittleEndian.Uint64(src)
		return d.checkLimits(t, float64(*(*uint64)(p)), 0)
	}
	return d.checkLimits(t, t.Float(p), 0)
}

// number reads a varint: a whole number, or a count of steps.
func (d *decoder) number(t *Type, p unsafe.Pointer) *ValueError {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		return malformed("is cut short")
	}
	d.rest = d.rest[size:]
	t.SetNumber(p, n)
	switch {
	case !d.strict:
		return nil
	case n < -MaxNumber || n > MaxNumber:
		return outOfRange("is beyond ±%v", MaxNumber)
	case t.Kind == Entity && n < 0:
		return outOfRange("is not an entity")
	case t.Kind == Enum && (n < 0 || n >= int64(len(t.Names))):
		return outOfRange("is not one of its %d names", len(t.Names))
	case t.Kind != Fixed:
		return d.checkLimits(t, float64(n), 0)
	}
	// Rounding to a step can carry an allowed value just past a limit.
	x := t.Float(p)
	t.SetFloat(p, min(max(x, *orElse(t.Min, x)), *orElse(t.Max, x)))
	return d.checkLimits(t, x, t.Step*0.51)
}

// checkLimits refuses an untrusted number that is not finite, or is beyond a limit by more than
// slack.
func (d *decoder) checkLimits(t *Type, x, slack float64) *ValueError {
	limit := func(bound *float64) float64 {
		if t.Kind == Float32 {
			return float64(float32(*bound))
		}
		return *bound
	}
	switch {
	case !d.strict:
		return nil
	case math.IsNaN(x) || math.IsInf(x, 0):
		return outOfRange("is %v, which is not a finite number", x)
	case t.Min != nil && limit(t.Min)-x > slack:
		return outOfRange("is %v, and the least is %v", x, *t.Min)
	case t.Max != nil && x-limit(t.Max) > slack:
		return outOfRange("is %v, and the most is %v", x, *t.Max)
	}
	return nil
}
