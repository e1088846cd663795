package match

import (
	"math"
	"slices"
)

// leastForRadix is the length of a row from which a radix sort beats a comparison sort.
const leastForRadix = 256

func compareEntries(a, b entry) int {
	switch {
	case a.rating < b.rating:
		return -1
	case a.rating > b.rating:
		return 1
	}
	return int(a.party - b.party)
}

// rank sorts a row by rating. The row must be in order of party. It returns the sorted row, and
// whichever of the two buffers is now spare.
func rank(r, spare row) (ranked, _ row) {
	if len(r) < leastForRadix {
		slices.SortFunc(r, compareEntries)
		return r, spare
	}
	spare = slices.Grow(spare[:0], len(r))[:len(r)]
	for shift := 0; shift < 64; shift += 8 {
		var starts [256]int32
		for _, s := range r {
			starts[byte(s.key()>>shift)]++
		}
		if int(starts[byte(r[0].key()>>shift)]) == len(r) {
			continue
		}
		var before int32
		for digit, count := range starts {
			starts[digit] = before
			before += count
		}
		for _, s := range r {
			at := &starts[byte(s.key()>>shift)]
			spare[*at] = s
			*at++
		}
		r, spare = spare, r
	}
	return r, spare
}

// key returns an integer that sorts like the rating, which must not be -0.
func (s entry) key() uint64 {
	bits := math.Float64bits(s.rating)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}
