// Package diff finds what two byte strings have in common. It is built for a few edits to a long
// string, which it finds at about the speed of comparing memory. It does not promise the shortest
// difference, and its work is bounded by a small multiple of the strings' length.
package diff

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"
)

// Match is a run of bytes that two strings share. Old and New say where it starts in each.
type Match struct{ Old, New, Len int }

const (
	// minMatch is the length of the shortest run that is worth the cost of describing it.
	minMatch = 4
	// anchorSize is how many bytes of the new string are looked for in the old one.
	anchorSize = 24
	// firstRadius is how far from its expected place an anchor is looked for at first.
	firstRadius = 256
	// effort is how many times the searches may read the strings, all together.
	effort = 4
)

// Matches appends to dst the runs that old and next share. They are in order in both strings, and do
// not overlap. If the strings are arrays, unit is the size of an item. Each run then starts at the
// same offset within an item in both.
func Matches(dst []Match, old, next string, unit int) []Match {
	d := differ{old: old, next: next, unit: unit, budget: effort * (len(old) + len(next))}
	return d.between(dst, Match{}, Match{Old: len(old), New: len(next)})
}

type differ struct {
	old, next string
	unit      int
	budget    int // How many more bytes the searches may read.
}

// gap is a range of each string, in which no match has been found yet.
type gap struct{ oldStart, oldEnd, newStart, newEnd int }

// between appends the matches that lie after one match and before another.
func (d *differ) between(dst []Match, left, right Match) []Match {
	g := gap{left.Old + left.Len, right.Old, left.New + left.Len, right.New}
	prefix := CommonPrefix(d.old[g.oldStart:g.oldEnd], d.next[g.newStart:g.newEnd])
	dst = keep(dst, Match{g.oldStart, g.newStart, prefix})
	g.oldStart += prefix
	g.newStart += prefix

	suffix := commonSuffix(d.old[g.oldStart:g.oldEnd], d.next[g.newStart:g.newEnd])
	g.oldEnd -= suffix
	g.newEnd -= suffix

	if middle, found := d.longMatch(g); found {
		dst = d.between(dst, Match{Old: g.oldStart, New: g.newStart}, middle)
		dst = append(dst, middle)
		dst = d.between(dst, middle, Match{Old: g.oldEnd, New: g.newEnd})
	} else if g.oldEnd-g.oldStart == g.newEnd-g.newStart {
		dst = d.inPlace(dst, g)
	}
	return keep(dst, Match{g.oldEnd, g.newEnd, suffix})
}

func keep(dst []Match, m Match) []Match {
	if m.Len < minMatch {
		return dst
	}
	return append(dst, m)
}

// longMatch looks for a match through one of a few points of a gap.
func (d *differ) longMatch(g gap) (m Match, found bool) {
	size := g.newEnd - g.newStart
	if min(size, g.oldEnd-g.oldStart) < anchorSize {
		return Match{}, false
	}
	for _, eighths := range [...]int{4, 2, 6, 1, 7} {
		m = d.matchThrough(g, g.newStart+size*eighths/8)
		if m.Len >= anchorSize {
			return m, true
		}
	}
	return Match{}, false
}

// matchThrough returns a good match near a point of the new string.
func (d *differ) matchThrough(g gap, at int) Match {
	// Most bytes have moved as far as those at one end of the gap.
	best := d.extend(g, at-g.newStart+g.oldStart, at)
	if g.oldEnd-g.newEnd != g.oldStart-g.newStart {
		if other := d.extend(g, at-g.newEnd+g.oldEnd, at); other.Len > best.Len {
			best = other
		}
	}
	if best.Len > (g.newEnd-g.newStart)/8 {
		return best
	}

	// Data repeats itself, so that match may be chance. The bytes around its end show whether it is.
	// A match elsewhere must be far longer, since a wrong one would hide the matches that it crosses.
	start := min(max(best.New+best.Len-anchorSize/2, g.newStart), g.newEnd-anchorSize)
	if moved, found := d.search(g, start, 4*best.Len); found {
		return moved
	}
	return best
}

// search looks for the anchor that starts at a point of the new string, in ever wider ranges of the
// old one. It returns the longest match in the first range that has one above some length.
func (d *differ) search(g gap, at, above int) (best Match, found bool) {
	anchor := d.next[at : at+anchorSize]
	expected := min(at-g.newStart+g.oldStart, g.oldEnd)
	for radius := firstRadius; d.budget > 0; radius *= 8 {
		from := max(expected-radius, g.oldStart)
		to := min(expected+radius, g.oldEnd)
		d.budget -= to - from
		for i := from; d.budget > 0; i++ {
			skipped := strings.Index(d.old[i:to], anchor)
			if skipped < 0 {
				break
			}
			i += skipped
			m := d.extend(g, i, at)
			d.budget -= anchorSize + m.Len
			if m.Len > max(above, best.Len) {
				best = m
			}
		}
		if best.Len > 0 || to-from == g.oldEnd-g.oldStart {
			break
		}
	}
	return best, best.Len > 0
}

// extend returns the longest match in a gap that pairs two points. It may be empty.
func (d *differ) extend(g gap, inOld, inNew int) Match {
	if inOld < g.oldStart || inOld > g.oldEnd || (inOld-inNew)%d.unit != 0 {
		return Match{New: inNew}
	}
	before := commonSuffix(d.old[g.oldStart:inOld], d.next[g.newStart:inNew])
	after := CommonPrefix(d.old[inOld:g.oldEnd], d.next[inNew:g.newEnd])
	return Match{inOld - before, inNew - before, before + after}
}

// inPlace appends the runs that have not moved, in a gap whose two ranges are equally long.
func (d *differ) inPlace(dst []Match, g gap) []Match {
	old, next := d.old[g.oldStart:g.oldEnd], d.next[g.newStart:g.newEnd]
	for i := 0; i < len(old); i++ {
		if old[i] == next[i] {
			length := CommonPrefix(old[i:], next[i:])
			dst = keep(dst, Match{g.oldStart + i, g.newStart + i, length})
			i += length
		}
	}
	return dst
}

// block is how many bytes are compared at once, with the runtime's vector instructions.
const block = 256

// CommonPrefix counts the bytes that are the same at the start of two strings.
func CommonPrefix(a, b string) (n int) {
	size := min(len(a), len(b))
	for n+block <= size && a[n:n+block] == b[n:n+block] {
		n += block
	}
	for ; n+8 <= size; n += 8 {
		if differing := word(a[n:]) ^ word(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}

// commonSuffix counts the bytes that are the same at the end of two strings.
func commonSuffix(a, b string) int {
	size := min(len(a), len(b))
	a, b = a[len(a)-size:], b[len(b)-size:]
	n := size // The bytes from here on are the same.
	for n >= block && a[n-block:n] == b[n-block:n] {
		n -= block
	}
	for ; n >= 8; n -= 8 {
		if differing := word(a[n-8:]) ^ word(b[n-8:]); differing != 0 {
			return size - n + bits.LeadingZeros64(differing)/8
		}
	}
	for n > 0 && a[n-1] == b[n-1] {
		n--
	}
	return size - n
}

// word returns the first eight bytes of s, as a little-endian number.
func word(s string) uint64 {
	return binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(s), len(s)))
}
