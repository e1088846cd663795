package wire

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Bits is a buffer that is written bit by bit, least significant bit first.
type Bits struct {
	words []uint64 // Bits past the end are zero.
	count int      // The number of bits written.

	// ComponentBits, unless it is nil, adds up the bits written for each component.
	ComponentBits []int
}

// Span is a range of a Bits. It starts on a word boundary, so it can be copied a word at a time.
type Span struct{ word, count int }

// Len returns the number of bits.
func (s Span) Len() int { return s.count }

// Reset empties b and keeps its memory.
func (b *Bits) Reset() { b.words, b.count = b.words[:0], 0 }

// AddToPrefetch adds the memory that the next bits will be written to.
func (b *Bits) AddToPrefetch(l *prefetch.List) { prefetch.AddRoom(l, b.words) }

// put writes the low n bits of v, where n is from 1 to 64. The higher bits of v must be zero.
func (b *Bits) put(v uint64, n int) {
	used := b.count & 63
	b.count += n
	if used == 0 {
		b.words = append(b.words, v)
		return
	}
	b.words[len(b.words)-1] |= v << used
	if used+n > 64 {
		b.words = append(b.words, v>>(64-used))
	}
}

// flag writes one bit and returns it, so that the caller can branch on what it wrote.
func (b *Bits) flag(set bool) bool {
	var bit uint64
	if set {
		bit = 1
	}
	b.put(bit, 1)
	return set
}

// belowTop writes v without its highest set bit, which the reader infers from the length.
func (b *Bits) belowTop(v uint64) {
	if n := bits.Len64(v) - 1; n > 0 {
		b.put(v&^(1<<n), n)
	}
}

// small writes v as an exponential-Golomb code of order k, which is short for small numbers.
func (b *Bits) small(v uint64, k int) {
	m := v + 1<<k
	zeros := bits.Len64(m) - 1 - k
	if size := 2*zeros + 1 + k; size <= 64 {
		b.put((m&^(1<<(zeros+k))<<1|1)<<zeros, size)
		return
	}
	b.put(1<<zeros, zeros+1)
	b.belowTop(m)
}

// wide writes the length of v in six bits and then v, which suits numbers of any size.
func (b *Bits) wide(v uint64) {
	b.put(uint64(bits.Len64(v)), 6)
	b.belowTop(v)
}

func (b *Bits) signedSmall(v int64, k int) {
	b.small(uint64(max(v, -v)), k)
	b.sign(v)
}

func (b *Bits) signedWide(v int64) {
	b.wide(uint64(max(v, -v)))
	b.sign(v)
}

// sign writes the sign of v. Zero needs none.
func (b *Bits) sign(v int64) {
	if v != 0 {
		b.flag(v < 0)
	}
}

// align skips to the next word boundary, and returns an empty span that starts there.
func (b *Bits) align() Span {
	b.count = len(b.words) * 64
	return Span{word: len(b.words)}
}

// copySpan appends a span of another buffer.
func (b *Bits) copySpan(from *Bits, span Span) {
	for i, left := span.word, span.count; left > 0; i, left = i+1, left-64 {
		b.put(from.words[i], min(left, 64))
	}
}

// appendTo appends the bits to dst, padded to a whole number of bytes.
func (b *Bits) appendTo(dst []byte) []byte {
	size := len(dst) + (b.count+7)/8
	for _, word := range b.words {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst[:size]
}

var (
	errCutShort = errors.New("it is cut short")
	errTooLarge = errors.New("a number in it is too large")
)

// bitReader reads what Bits wrote. After the first error it returns zeros. A zero ends every list
// in the format, so callers need only check err at the end.
type bitReader struct {
	src []byte
	at  int // The position, in bits.
	err error

	packing tick.PartsBuffer // Scratch space for the record that is being read.
}

func (r *bitReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = len(r.src) * 8
}

func (r *bitReader) left() int { return len(r.src)*8 - r.at }

// peek returns at least the next 57 bits, with zeros past the end.
func (r *bitReader) peek() uint64 {
	rest := r.src[r.at/8:]
	if len(rest) < 8 {
		var padded [8]byte
		copy(padded[:], rest)
		return binary.LittleEndian.Uint64(padded[:]) >> (r.at & 7)
	}
	return binary.LittleEndian.Uint64(rest) >> (r.at & 7)
}

// take reads up to 57 bits.
func (r *bitReader) take(n int) uint64 {
	if n > r.left() {
		r.fail(errCutShort)
		return 0
	}
	v := r.peek() & (1<<n - 1)
	r.at += n
	return v
}

func (r *bitReader) flag() bool { return r.take(1) == 1 }

func (r *bitReader) small(k int) uint64 {
	zeros := bits.TrailingZeros64(r.peek())
	if zeros < r.left() && zeros+k > 52 {
		r.fail(errTooLarge)
	}
	r.take(zeros + 1)
	if r.err != nil {
		return 0
	}
	return (1<<(zeros+k) | r.take(zeros+k)) - 1<<k
}

func (r *bitReader) wide() uint64 {
	n := int(r.take(6))
	if n > 53 {
		r.fail(errTooLarge)
	}
	if n == 0 || r.err != nil {
		return 0
	}
	return 1<<(n-1) | r.take(n-1)
}

// signed reads the sign that follows a magnitude, and applies it.
func (r *bitReader) signed(magnitude uint64) int64 {
	if magnitude != 0 && r.flag() {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// rest returns the whole bytes after the bits read.
func (r *bitReader) rest() []byte { return r.src[(r.at+7)/8:] }
