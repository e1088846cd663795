package match

import "math"

// search finds a match for one party, the anchor, by walking outward from its rating in every size
// group.
type search struct {
	*pool
	anchor    int
	spaceLeft int      // The number of players that fit beside the anchor's.
	starts    []cursor // Two cursors for each size group that fits in spaceLeft: up, then down.
	cursors   []cursor

	members []int // The parties of the largest match so far.
	size    int   // The number of players in members.
}

// cursor points to the next party in one direction of one size group.
type cursor struct {
	row      row
	at       int
	players  int     // The number of players that this cursor has gathered.
	distance float64 // The party's distance from the anchor's rating, or infinity at the end.
}

var infinity = math.Inf(1)

// matchFor returns the parties of a match, or nil. They are valid until the next call.
func (s *search) matchFor(anchor int) []int {
	a := &s.parties[anchor]
	if s.taken[anchor] || !a.viable || a.boundToFail(s.groups[a.group].failed) {
		return nil
	}
	s.begin(anchor)
	// A near party on one side may shut out the only match, which is on the other side.
	shutOut := s.walk(-infinity, infinity)
	if shutOut {
		s.walk(a.rating, infinity)
		s.walk(-infinity, a.rating)
	}
	if s.size < a.minPlayers {
		s.groups[a.group].failed = a
		return nil
	}
	return s.members
}

// boundToFail reports whether a party asks for at least as much as one of its size that found no
// match.
func (p *party) boundToFail(failed *party) bool {
	return failed != nil && failed.rating == p.rating &&
		failed.gap >= p.gap && failed.minPlayers <= p.minPlayers
}

func (s *search) begin(anchor int) {
	a := &s.parties[anchor]
	s.anchor = anchor
	s.spaceLeft = s.maxPlayers - a.size
	s.size = 0
	s.starts = s.starts[:0]
	for i := range s.groups {
		if l := &s.groups[i]; l.size <= s.spaceLeft {
			lower := int(s.lower[a.lowerAt+i])
			s.starts = append(s.starts, cursor{row: l.up, at: lower},
				cursor{row: l.down, at: len(l.down) - lower})
		}
	}
}

// walk gathers parties rated from least to most until some of them fill the match. It takes the
// nearest first, and then the oldest, and keeps them all within the anchor's gap of one another. It
// reports whether those that it gathered shut out a party that the anchor would have accepted.
func (s *search) walk(least, most float64) (shutOut bool) {
	a := &s.parties[s.anchor]
	if s.size == a.size+s.spaceLeft {
		return false
	}
	s.rewind()
	low, high := a.rating, a.rating
	for s.sums.best < s.spaceLeft {
		n := s.nearest()
		if n < 0 {
			break
		}
		c := &s.cursors[n]
		i := int(c.row[c.at].party)
		rating := c.row[c.at].rating
		size := s.parties[i].size
		opposite := &s.cursors[n^1]
		switch {
		case c.players+opposite.players+size > s.spaceLeft:
			// No match could use more parties of this size.
			c.distance = infinity
		case rating < least || rating > most || max(high, rating)-min(low, rating) > a.gap:
			c.distance = infinity
			shutOut = true
		default:
			low = min(low, rating)
			high = max(high, rating)
			c.players += size
			s.sums.add(i, size)
			s.move(c, c.at+1)
		}
	}
	if size := a.size + s.sums.best; size > s.size {
		s.size = size
		s.members = s.sums.appendBest(append(s.members[:0], s.anchor))
	}
	return shutOut
}

func (s *search) rewind() {
	s.sums.reset(s.spaceLeft)
	s.cursors = append(s.cursors[:0], s.starts...)
	for n := range s.cursors {
		c := &s.cursors[n]
		s.move(c, c.at)
	}
}

// move puts a cursor on the first free party other than the anchor, starting at the index from.
func (s *search) move(c *cursor, from int) {
	c.at = c.row.firstFree(from, s.taken)
	if c.at < len(c.row) && int(c.row[c.at].party) == s.anchor {
		c.at = c.row.firstFree(c.at+1, s.taken)
	}
	c.distance = infinity
	a := &s.parties[s.anchor]
	if c.at < len(c.row) && math.Abs(c.row[c.at].rating-a.rating) <= a.gap {
		c.distance = math.Abs(c.row[c.at].rating - a.rating)
	}
}

// nearest returns the cursor whose party comes next, or -1.
func (s *search) nearest() int {
	best := -1
	distance := infinity
	oldest := int32(0)
	for n := range s.cursors {
		c := &s.cursors[n]
		if c.distance < distance || c.distance == distance && best >= 0 && c.row[c.at].party < oldest {
			best = n
			distance = c.distance
			oldest = c.row[c.at].party
		}
	}
	return best
}
