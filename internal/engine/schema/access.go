package schema

import (
	"math"
	"reflect"
	"unsafe"
)

// Every unsafe.Pointer in this package points to a value of the Type's Go type.

// Int reads a whole number of any width. A uint64 keeps its bits.
func (t *Type) Int(p unsafe.Pointer) int64 {
	switch t.goKind {
	case reflect.Int8:
		return int64(*(*int8)(p))
	case reflect.Int16:
		return int64(*(*int16)(p))
	case reflect.Int32:
		return int64(*(*int32)(p))
	case reflect.Int:
		return int64(*(*int)(p))
	case reflect.Uint8, reflect.Bool:
		return int64(*(*uint8)(p))
	case reflect.Uint16:
		return int64(*(*uint16)(p))
	case reflect.Uint32:
		return int64(*(*uint32)(p))
	case reflect.Uint:
		return int64(*(*uint)(p))
	default:
		return *(*int64)(p)
	}
}

// SetInt writes the low bits of n to a whole number of any width.
func (t *Type) SetInt(p unsafe.Pointer, n int64) {
	switch {
	case t.Kind == Bool:
		*(*bool)(p) = n != 0
	case t.size == 1:
		*(*int8)(p) = int8(n)
	case t.size == 2:
		*(*int16)(p) = int16(n)
	case t.size == 4:
		*(*int32)(p) = int32(n)
	default:
		*(*int64)(p) = n
	}
}

// Float reads a float of either width.
func (t *Type) Float(p unsafe.Pointer) float64 {
	if t.size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

// SetFloat writes a float of either width.
func (t *Type) SetFloat(p unsafe.Pointer, x float64) {
	if t.size == 4 {
		*(*float32)(p) = float32(x)
	} else {
		*(*float64)(p) = x
	}
}

// Number reads a bool, a whole number or a count of steps, as it goes on the wire: within
// ±MaxNumber.
func (t *Type) Number(p unsafe.Pointer) int64 {
	if t.Step != 0 {
		return Round(float64(t.Float(p)*(1/t.Step)), MaxNumber)
	}
	n := t.Int(p)
	if n < 0 && (t.goKind == reflect.Uint || t.goKind == reflect.Uint64) {
		return MaxNumber
	}
	return min(max(n, -MaxNumber), MaxNumber)
}

// SetNumber is the reverse of Number.
func (t *Type) SetNumber(p unsafe.Pointer, n int64) {
	if t.Step != 0 {
		t.SetFloat(p, t.FromSteps(float64(n)))
	} else {
		t.SetInt(p, n)
	}
}

// FromSteps converts a count of steps to a value. It divides where it can, so that three steps of
// 0.1 are exactly 0.3.
func (t *Type) FromSteps(steps float64) float64 {
	if t.Step < 1 {
		return steps / (1 / t.Step)
	}
	return steps * t.Step
}

// Round gives the whole number nearest x within ±limit, and 0 for NaN. It clamps first, since what
// a conversion does out of range differs between processors.
func Round(x, limit float64) int64 {
	switch {
	case x > limit:
		return int64(limit)
	case x >= -limit:
		// The conversion keeps a caller's product from being fused.
		return int64(math.Floor(float64(x) + 0.5))
	case x < -limit:
		return -int64(limit)
	}
	return 0
}

// index points to element i of an array of this type.
func (t *Type) index(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*t.size)
}

// items returns the first item of a list, and its length. Every slice has the same header, whatever
// it holds.
func items(list unsafe.Pointer) (first unsafe.Pointer, count int) {
	header := *(*[]struct{})(list)
	return unsafe.Pointer(unsafe.SliceData(header)), len(header)
}

// makeItems gives a list count new zero items.
func (t *Type) makeItems(list unsafe.Pointer, count int) (first unsafe.Pointer) {
	slice := reflect.NewAt(t.Go.Field(1).Type, list).Elem()
	if count == 0 {
		slice.SetZero()
		return nil
	}
	slice.Set(reflect.MakeSlice(slice.Type(), count, count))
	return slice.UnsafePointer()
}

// partCount returns the number of fields of a struct, or of elements of an array. It is 0 for any
// other type.
func (t *Type) partCount() int { return len(t.Fields) + t.Length }

// part returns the type and the address of field or element i of the struct or array at p.
func (t *Type) part(p unsafe.Pointer, i int) (*Type, unsafe.Pointer) {
	if t.Kind == Array {
		return t.Elem, t.Elem.index(p, i)
	}
	return t.Fields[i].Type, unsafe.Add(p, t.Fields[i].Offset)
}

// setOrZero stores a value at p, or zero if the value is not valid.
func (t *Type) setOrZero(p unsafe.Pointer, value reflect.Value) {
	if value.IsValid() {
		reflect.NewAt(t.Go, p).Elem().Set(value)
	} else {
		reflect.NewAt(t.Go, p).Elem().SetZero()
	}
}

// valid points to the flag that says whether an optional has a value.
func (t *Type) valid(optional unsafe.Pointer) *bool {
	return (*bool)(unsafe.Add(optional, t.validAt))
}
