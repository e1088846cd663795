package schema

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unsafe"
)

// DecodeExact reads the whole of src, as AppendExact wrote it, into the zero value at p.
func (t *Type) DecodeExact(src []byte, p unsafe.Pointer) error {
	d := decoder{rest: src}
	return d.finish(d.exact(t, p))
}

// finish returns the error of a whole decoding, in which bytes that are left over are an error too.
func (d *decoder) finish(err *ValueError) error {
	switch {
	case err != nil:
		return err
	case len(d.rest) > 0:
		return malformed(fmt.Sprintf("is followed by %d stray bytes", len(d.rest)))
	}
	return nil
}

func (d *decoder) exact(t *Type, p unsafe.Pointer) *ValueError {
	switch t.Kind {
	case Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			if err := d.exact(f.Type, unsafe.Add(p, f.Offset)); err != nil {
				return err.within(f.Name)
			}
		}
		return nil
	case Bool:
		return d.flag((*bool)(p))
	case Float32, Float64, Fixed:
		x, err := d.float(int(t.size))
		t.SetFloat(p, x)
		return err
	case String:
		size, err := d.length()
		*(*string)(p) = string(d.rest[:size])
		d.rest = d.rest[size:]
		return err
	case Optional:
		if err := d.flag(t.valid(p)); err != nil || !*t.valid(p) {
			return err
		}
		return d.exact(t.Elem, p)
	case List:
		count, err := d.count(t.itemBytes)
		if err != nil {
			return err
		}
		return d.exactSequence(t.Elem, t.makeItems(p, count), count)
	case Array:
		return d.exactSequence(t.Elem, p, t.Length)
	}
	n, err := d.integer(t.Kind == Int64 || t.Kind == Uint64)
	if err != nil {
		return err
	}
	return t.setIntChecked(p, n)
}

func (d *decoder) exactSequence(t *Type, first unsafe.Pointer, count int) *ValueError {
	for i := range count {
		if err := d.exact(t, t.index(first, i)); err != nil {
			return err.within(strconv.Itoa(i))
		}
	}
	return nil
}

// integer reads eight bytes if wide is set, and otherwise a varint.
func (d *decoder) integer(wide bool) (int64, *ValueError) {
	var n int64
	var size int
	if !wide {
		n, size = binary.Varint(d.rest)
	} else if len(d.rest) >= 8 {
		n = int64(binary.LittleEndian.Uint64(d.rest))
		size = 8
	}
	if size <= 0 {
		return 0, malformed("is cut short")
	}
	d.rest = d.rest[size:]
	return n, nil
}

func (d *decoder) float(size int) (float64, *ValueError) {
	src := d.rest
	if len(src) < size {
		return 0, malformed("is cut short")
	}
	d.rest = src[size:]
	if size == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(src))), nil
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(src)), nil
}

// setIntChecked is like SetInt, but fails if n does not fit.
func (t *Type) setIntChecked(p unsafe.Pointer, n int64) *ValueError {
	t.SetInt(p, n)
	if t.Int(p) != n {
		return outOfRange("is %d, which does not fit %v", n, t.goKind)
	}
	return nil
}

func (t *Type) unsigned() bool { return t.goKind >= reflect.Uint && t.goKind <= reflect.Uint64 }
