package schema

import "encoding/binary"

// WellFormed reports whether src holds exactly one value of the type. Unlike Decode it needs no Go
// type, so it is safe to call on a type that came from JSON.
func (t *Type) WellFormed(src string) bool { return t.skip(src, 0) == len(src) }

// broken is the offset that skip returns for bytes that are not a value.
const broken = -1

// skip returns where the value ends that starts at an offset of src, or broken.
func (t *Type) skip(src string, at int) (end int) {
	if t == nil || at == broken {
		return broken
	}
	switch t.Kind {
	case Int, Fixed, Enum, Entity, Time:
		_, end = uvarintAt(src, at)
		return end
	case Bool, Optional:
		if at == len(src) || src[at] > 1 {
			return broken
		}
		if t.Kind == Optional && src[at] == 1 {
			return t.Elem.skip(src, at+1)
		}
		return at + 1
	case Float32:
		return skipBytes(src, at, 4)
	case Int64, Uint64, Float64:
		return skipBytes(src, at, 8)
	case String:
		size, start := uvarintAt(src, at)
		return skipBytes(src, start, size)
	case List:
		count, start := uvarintAt(src, at)
		if skipBytes(src, start, count) == broken { // Each item takes a byte or more.
			return broken
		}
		return t.Elem.skipSequence(src, start, int(count))
	case Array:
		return t.Elem.skipSequence(src, at, t.Length)
	case Struct:
		for i := range t.Fields {
			at = t.Fields[i].Type.skip(src, at)
		}
		return at
	}
	return broken
}

func (t *Type) skipSequence(src string, at, count int) (end int) {
	for range count {
		end = t.skip(src, at)
		if end == at { // Either the bytes are broken, or the items are empty.
			break
		}
		at = end
	}
	return at
}

func skipBytes(src string, at int, count uint64) (end int) {
	if at == broken || count > uint64(len(src)-at) {
		return broken
	}
	return at + int(count)
}

// uvarintAt reads a uvarint of up to 63 bits.
func uvarintAt(src string, at int) (n uint64, end int) {
	for i := 0; i < binary.MaxVarintLen64-1 && at+i < len(src); i++ {
		n |= uint64(src[at+i]&0x7f) << (7 * i)
		if src[at+i] < 0x80 {
			return n, at + i + 1
		}
	}
	return 0, broken
}
