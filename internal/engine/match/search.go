package match

import "math"

// search finds a match for one party, the anchor, by walking outward from its rating in every lane.
type search struct {
	*pool
	anchor  int
	room    int      // for players beside the anchor's
	starts  []cursor // two for each lane that fits in room: up, then down
	cursors []cursor

	members []int // the largest match yet
	size    int   // its players
}

// cursor is the next party in one direction of one lane.
type cursor struct {
	row      row
	at       int
	players  int     // gathered by this cursor
	distance float64 // from the anchor's rating, or ended
}

var ended = math.Inf(1)

// matchFor returns the parties of a match, or nil. They are valid until the next call.
func (s *search) matchFor(anchor int) []int {
	a := &s.parties[anchor]
	if s.taken[anchor] || !a.hopeful || a.boundToFail(s.lanes[a.lane].failed) {
		return nil
	}
	s.begin(anchor)
	// A near party on one side may shut out the only match, on the other.
	if shutOut := s.walk(-ended, ended); shutOut {
		s.walk(a.rating, ended)
		s.walk(-ended, a.rating)
	}
	if s.size < a.least {
		s.lanes[a.lane].failed = a
		return nil
	}
	return s.members
}

// boundToFail reports that a party asks no less than one of its size that found nothing.
func (p *party) boundToFail(failed *party) bool {
	return failed != nil && failed.rating == p.rating && failed.gap >= p.gap && failed.least <= p.least
}

func (s *search) begin(anchor int) {
	a := &s.parties[anchor]
	s.anchor, s.room, s.size, s.starts = anchor, s.most-a.size, 0, s.starts[:0]
	for i := range s.lanes {
		if l := &s.lanes[i]; l.size <= s.room {
			lower := int(s.lower[a.lowerAt+i])
			s.starts = append(s.starts, cursor{row: l.up, at: lower}, cursor{row: l.down, at: len(l.down) - lower})
		}
	}
}

// walk gathers parties rated from least to most, nearest first and then oldest first and all within the anchor's gap of
// one another, until some of them fill the room.
// It reports whether those gathered shut out one whom the anchor would have taken.
func (s *search) walk(least, most float64) (shutOut bool) {
	a := &s.parties[s.anchor]
	if s.size == a.size+s.room {
		return false
	}
	s.rewind()
	for low, high := a.rating, a.rating; s.sums.best < s.room; {
		n := s.nearest()
		if n < 0 {
			break
		}
		c := &s.cursors[n]
		i := int(c.row[c.at].party)
		switch rating, size := c.row[c.at].rating, s.parties[i].size; {
		case c.players+s.cursors[n^1].players+size > s.room: // no match could use more of this lane
			c.distance = ended
		case rating < least || rating > most || max(high, rating)-min(low, rating) > a.gap:
			c.distance, shutOut = ended, true
		default:
			low, high, c.players = min(low, rating), max(high, rating), c.players+size
			s.sums.add(i, size)
			s.move(c, c.at+1)
		}
	}
	if size := a.size + s.sums.best; size > s.size {
		s.size, s.members = size, s.sums.appendBest(append(s.members[:0], s.anchor))
	}
	return shutOut
}

func (s *search) rewind() {
	s.sums.reset(s.room)
	s.cursors = append(s.cursors[:0], s.starts...)
	for n := range s.cursors {
		c := &s.cursors[n]
		s.move(c, c.at)
	}
}

// move puts a cursor on the first free party from a slot on, other than the anchor.
func (s *search) move(c *cursor, from int) {
	c.at = c.row.free(from, s.taken)
	if c.at < len(c.row) && int(c.row[c.at].party) == s.anchor {
		c.at = c.row.free(c.at+1, s.taken)
	}
	c.distance = ended
	if a := &s.parties[s.anchor]; c.at < len(c.row) && math.Abs(c.row[c.at].rating-a.rating) <= a.gap {
		c.distance = math.Abs(c.row[c.at].rating - a.rating)
	}
}

// nearest returns the cursor whose party comes next, or -1.
func (s *search) nearest() int {
	best, distance, oldest := -1, ended, int32(0)
	for n := range s.cursors {
		c := &s.cursors[n]
		if c.distance < distance || c.distance == distance && best >= 0 && c.row[c.at].party < oldest {
			best, distance, oldest = n, c.distance, c.row[c.at].party
		}
	}
	return best
}
