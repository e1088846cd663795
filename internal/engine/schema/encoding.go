package schema

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/diff"
)

// Encoding holds what Append writes for a value, and follows that value as it changes. Of a list, it
// encodes only the items that are new.
type Encoding struct {
	Bytes []byte

	// items is the first item of the list that Bytes was made from. Lists are immutable, and this
	// pointer keeps that one alive. So an item with the same memory as one of these has the same value.
	items unsafe.Pointer
	// starts says where each of those items starts in Bytes, and where the last one ends.
	starts []uint32
}

// Encoder updates Encodings. It holds scratch space, and the zero value is ready to use.
type Encoder struct {
	bytes    []byte
	starts   []uint32
	matches  []diff.Match
	sendable bool
}

// Update makes e the encoding of the value at p. It reports whether the bytes changed, and whether
// all that it encoded is Sendable.
func (c *Encoder) Update(e *Encoding, t *Type, p unsafe.Pointer) (changed, sendable bool) {
	if t.Kind == List {
		first, count := items(p)
		if first == e.items && count == len(e.starts)-1 {
			return false, true
		}
		c.encodeList(e, t.Elem, first, count)
		e.items = first
		e.starts = overwrite(e.starts, c.starts)
	} else {
		c.bytes = t.Append(c.bytes[:0], p)
		c.sendable = t.Sendable(p)
	}
	if bytes.Equal(c.bytes, e.Bytes) {
		return false, c.sendable
	}
	e.Bytes = overwrite(e.Bytes, c.bytes)
	return true, c.sendable
}

// encodeList encodes a list into the scratch space. It copies the bytes of the items that old has.
func (c *Encoder) encodeList(old *Encoding, item *Type, first unsafe.Pointer, count int) {
	size := int(item.size)
	before := unsafe.String((*byte)(old.items), max(len(old.starts)-1, 0)*size)
	after := unsafe.String((*byte)(first), count*size)
	c.matches = diff.Matches(c.matches[:0], before, after, size)

	c.bytes = binary.AppendUvarint(c.bytes[:0], uint64(count))
	c.starts = slices.Grow(c.starts[:0], count+1)
	c.sendable = true
	for _, m := range c.matches {
		// A match may start and end in the middle of an item.
		from, to := (m.Old+size-1)/size, (m.Old+m.Len)/size
		if from < to {
			c.encodeItems(item, first, (m.New+size-1)/size)
			c.copyItems(old, from, to)
		}
	}
	c.encodeItems(item, first, count)
	c.starts = append(c.starts, uint32(len(c.bytes)))
}

// encodeItems encodes the next items of a list, up to an index.
func (c *Encoder) encodeItems(item *Type, first unsafe.Pointer, to int) {
	for i := len(c.starts); i < to; i++ {
		p := item.index(first, i)
		c.starts = append(c.starts, uint32(len(c.bytes)))
		c.bytes = item.Append(c.bytes, p)
		c.sendable = c.sendable && item.Sendable(p)
	}
}

// copyItems takes the next items from a range of the old list.
func (c *Encoder) copyItems(old *Encoding, from, to int) {
	shift := uint32(len(c.bytes)) - old.starts[from]
	c.bytes = append(c.bytes, old.Bytes[old.starts[from]:old.starts[to]]...)
	c.starts = append(c.starts, old.starts[from:to]...)
	if shift != 0 {
		copied := c.starts[len(c.starts)-(to-from):]
		for i := range copied {
			copied[i] += shift
		}
	}
}

// overwrite returns a copy of src. It uses the memory of dst, unless most of that would be wasted.
func overwrite[T any](dst, src []T) []T {
	if cap(dst) > 4*len(src)+64 {
		dst = nil
	}
	return append(dst[:0], src...)
}
