package match

import "slices"

// lane is the parties of one size, so that a crowd of a size that does not fit never hides one that does.
type lane struct {
	size     int
	up, down row    // by rising and by falling rating; in both, equals are oldest first
	failed   *party // the last for which no match was found
}

// row is some parties in an order.
type row []slot

type slot struct {
	rating float64
	party  int32
	skip   int32 // a later slot; if this one's party is taken, so are all between
}

func (r *row) add(s slot) {
	s.skip = int32(len(*r) + 1)
	*r = append(*r, s)
}

// mirror fills down from up.
func (l *lane) mirror() {
	l.down = slices.Grow(l.down, len(l.up))
	for end := len(l.up); end > 0; {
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

// free returns the first slot from start on whose party is not taken, or the row's length. It shortens the way there
// for the next call.
func (r row) free(start int, taken []bool) int {
	end := start
	for end < len(r) && taken[r[end].party] {
		end = int(r[end].skip)
	}
	for start < end {
		s := &r[start]
		start, s.skip = int(s.skip), int32(end)
	}
	return end
}
