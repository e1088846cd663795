package match

import "math"

// patience is how many parties with too narrow a gap one walk passes over. It keeps a pass from being quadratic.
const patience = 32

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
	if shutOut := s.walk(a.accepts); shutOut {
		s.walk(span{a.rating, a.accepts.high})
		s.walk(span{a.accepts.low, a.rating})
	}
	if s.size < a.least {
		s.lanes[a.lane].failed = a
		return nil
	}
	return s.members
}

// boundToFail reports that a party asks no less than one of its size that found nothing.
func (p *party) boundToFail(failed *party) bool {
	return failed != nil && failed.rating == p.rating && failed.accepts.covers(p.accepts) && failed.least <= p.least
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

// walk gathers parties that all accept one another, nearest first and then oldest first, until some of them fill the
// room. It reports whether those gathered shut out one whom the anchor would have taken.
func (s *search) walk(open span) (shutOut bool) {
	a := &s.parties[s.anchor]
	if s.size == a.size+s.room {
		return false
	}
	s.rewind()
	gathered := span{a.rating, a.rating}
	for refused := 0; s.sums.best < s.room && refused < patience; {
		n := s.nearest()
		if n < 0 {
			break
		}
		c := &s.cursors[n]
		i := int(c.row[c.at].party)
		p := &s.parties[i]
		switch {
		case c.players+s.cursors[n^1].players+p.size > s.room: // no match could use more of this lane
			c.distance = ended
			continue
		case !open.has(p.rating):
			c.distance, shutOut = ended, true
			continue
		case p.accepts.covers(gathered):
			gathered = span{min(gathered.low, p.rating), max(gathered.high, p.rating)}
			open = span{max(open.low, p.accepts.low), min(open.high, p.accepts.high)}
			c.players += p.size
			s.sums.add(i, p.size)
		default:
			shutOut = shutOut || p.accepts.has(a.rating)
			refused++
		}
		s.move(c, c.at+1)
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
	if c.at = c.row.free(from, s.taken); c.at < len(c.row) && int(c.row[c.at].party) == s.anchor {
		c.at = c.row.free(c.at+1, s.taken)
	}
	c.distance = ended
	if a := &s.parties[s.anchor]; c.at < len(c.row) && a.accepts.has(c.row[c.at].rating) {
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
