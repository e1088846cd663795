package match

import "slices"

// sizeGroup holds the parties of one size. Sizes are searched separately, so that a crowd of a size
// that does not fit never hides a party that does.
type sizeGroup struct {
	size int
	// The parties by rising and by falling rating. Equal ratings are oldest first in both.
	up, down row
	failed   *party // The last party of this size for which no match was found.
}

// row is an ordered list of parties.
type row []entry

type entry struct {
	rating float64
	party  int32
	// The index of a later entry. If this entry's party is taken, so are all those before that one.
	skip int32
}

func (r *row) add(s entry) {
	s.skip = int32(len(*r) + 1)
	*r = append(*r, s)
}

// fillDown fills down from up.
func (l *sizeGroup) fillDown() {
	l.down = slices.Grow(l.down, len(l.up))
	end := len(l.up)
	for end > 0 {
		start := end - 1
		for start > 0 && l.up[start-1].rating == l.up[start].rating {
			start--
		}
		for _, s := range l.up[start:end] {
			l.down.add(s)
		}
		end = start
	}
}

// firstFree returns the index of the first entry from start on whose party is not taken, or the
// row's length. It updates the skips along the way, to speed up the next call.
func (r row) firstFree(start int, taken []bool) int {
	end := start
	for end < len(r) && taken[r[end].party] {
		end = int(r[end].skip)
	}
	for start < end {
		s := &r[start]
		start = int(s.skip)
		s.skip = int32(end)
	}
	return end
}
