package schema

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Append writes the value at p as the protocol has it.
func (t *Type) Append(dst []byte, p unsafe.Pointer) []byte { return t.append(dst, p, false) }

// AppendExact writes the value at p with nothing rounded or clamped, so that equal bytes mean equal
// values.
func (t *Type) AppendExact(dst []byte, p unsafe.Pointer) []byte { return t.append(dst, p, true) }

func (t *Type) append(dst []byte, p unsafe.Pointer, exact bool) []byte {
	switch t.Kind {
	case Bool:
		return append(dst, byte(t.Int(p)))
	case Int64, Uint64:
		return binary.LittleEndian.AppendUint64(dst, uint64(t.Int(p)))
	case Float32, Float64:
		return t.appendFloat(dst, p)
	case String:
		s := *(*string)(p)
		return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
	case Optional:
		if !*t.valid(p) {
			return append(dst, 0)
		}
		return t.Elem.append(append(dst, 1), p, exact)
	case List:
		first, count := items(p)
		return t.Elem.appendSequence(binary.AppendUvarint(dst, uint64(count)), first, count, exact)
	case Array:
		return t.Elem.appendSequence(dst, p, t.Length, exact)
	case Struct:
		for _, f := range t.Fields {
			dst = f.Type.append(dst, unsafe.Add(p, f.Offset), exact)
		}
		return dst
	}
	switch {
	case !exact:
		return binary.AppendVarint(dst, t.Number(p))
	case t.Kind == Fixed:
		return t.appendFloat(dst, p)
	}
	return binary.AppendVarint(dst, t.Int(p))
}

func (t *Type) appendSequence(dst []byte, first unsafe.Pointer, count int, exact bool) []byte {
	for i := range count {
		dst = t.append(dst, t.index(first, i), exact)
	}
	return dst
}

func (t *Type) appendFloat(dst []byte, p unsafe.Pointer) []byte {
	x := t.Float(p)
	if x != x {
		x = math.NaN() // Different processors make NaNs with different bits.
	}
	if t.size == 4 {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}
