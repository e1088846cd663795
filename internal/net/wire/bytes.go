package wire

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/diff"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// lengthOrder is the order of the code for a count of bytes.
	lengthOrder = 3
	// minEdited is the size from which a leaf's bytes are edited. Shorter ones are replaced.
	minEdited = 32
)

// writeBytes writes the change to a leaf that is coded as bytes. It is either the new bytes, or a
// list of edits, after which the rest of the old bytes are kept:
//
//	{ 1, small(3) bytes kept, small(3) bytes dropped, small(3) bytes added, the added bytes } 0
func writeBytes(b *Bits, old, next string) {
	if len(old) < minEdited {
		b.bytes(next)
		return
	}
	matches := diff.Matches(make([]diff.Match, 0, 16), old, next, 1)
	var last diff.Match // The next edit keeps the bytes of this match.
	for _, m := range append(matches, diff.Match{Old: len(old), New: len(next)}) {
		dropped := m.Old - last.Old - last.Len
		added := next[last.New+last.Len : m.New]
		if dropped == 0 && added == "" {
			last.Len += m.Len
			continue
		}
		b.flag(true)
		b.small(uint64(last.Len), lengthOrder)
		b.small(uint64(dropped), lengthOrder)
		b.bytes(added)
		last = m
	}
	b.flag(false)
}

// readBytes reads what writeBytes wrote, and appends the new leaf to a part. An edit can use each
// old byte once at most, so a leaf grows by no more than the bytes that were sent.
func readBytes(r *bitReader, t *schema.Type, old string, to *tick.PartsBuffer) {
	to.Number(0) // The length is filled in below.
	start := len(*to)
	if len(old) < minEdited {
		*to = r.appendBytes(*to)
	} else {
		for r.flag() {
			kept, dropped := r.small(lengthOrder), r.small(lengthOrder)
			if kept+dropped > uint64(len(old)) {
				r.fail(errors.New("it edits bytes that a value lacks"))
				break
			}
			*to = r.appendBytes(append(*to, old[:kept]...))
			old = old[kept+dropped:]
		}
		*to = append(*to, old...)
	}
	bytes := (*to)[start:]
	binary.LittleEndian.PutUint64((*to)[start-tick.NumberSize:], uint64(len(bytes)))
	if len(bytes) > 0 && !t.WellFormed(unsafe.String(&bytes[0], len(bytes))) {
		r.fail(errors.New("a value in it does not fit its type"))
	}
}

// bytes writes the length of s and then its bytes.
func (b *Bits) bytes(s string) {
	b.small(uint64(len(s)), lengthOrder)
	for ; len(s) >= 8; s = s[8:] {
		b.put(binary.LittleEndian.Uint64([]byte(s[:8])), 64)
	}
	for i := range len(s) {
		b.put(uint64(s[i]), 8)
	}
}

// appendBytes reads what Bits.bytes wrote.
func (r *bitReader) appendBytes(dst []byte) []byte {
	size := r.small(lengthOrder)
	if size > uint64(r.left()/8) {
		r.fail(errCutShort)
		return dst
	}
	for ; size >= 4; size -= 4 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(r.take(32)))
	}
	for range size {
		dst = append(dst, byte(r.take(8)))
	}
	return dst
}
