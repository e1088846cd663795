package space

const (
	// slop is how far a body may sink into a wall before the wall counts. It is what lets a body
	// pass the seam between two tiles, or go down a corridor of exactly its own width, whatever the
	// rounding.
	slop = 0x1p-16

	// These are the gaps at which a sweep counts a hit.
	sink  = -slop // This is for a body that slides.
	graze = slop  // This is for a ray or a contact, which must not slip through a seam.

	// touching is the widest gap at which a grazing sweep can end.
	touching = graze + slop/2

	// parallel is the rate of approach that rounding alone can give to a move along a wall.
	parallel = 0x1p-46

	// maxTravel is enough to cross any map, and short enough to keep rounding below slop.
	maxTravel = 4 * maxCoordinate

	// maxLead bounds the last step from a near miss to the surface, which is long at a shallow
	// angle.
	maxLead = 64 * slop

	// maxSteps is several times what closing in on a piece takes. A sweep that uses them up stops
	// there, short of it.
	maxSteps = 64
)

// sweep finds the first piece that a body meets while it moves in a straight line.
type sweep struct {
	body   Body
	dir    Vec // A unit vector, or zero.
	length float64
	hitGap float64 // The gap that counts as a hit: sink or graze.

	found bool
	first float64 // How far the body goes before it hits the best piece so far.
	// The id of that piece. The lowest wins a tie, so the order of the search does not matter.
	id  int
	hit Hit
}

func newSweep(body Body, way Vec, hitGap float64) sweep {
	way = way.Limit(maxTravel)
	s := sweep{body: body, length: way.Len(), hitGap: hitGap}
	if s.length > 0 {
		s.dir = way.divide(s.length)
	}
	s.first = s.length
	return s
}

func (s *sweep) run(m *Map, others []Body) (Hit, bool) {
	area := s.area(0, s.length)
	for i, other := range others {
		if p := other.piece(); p.bounds().overlaps(area) {
			s.try(&p, i)
		}
	}
	if !m.empty() {
		s.walk(&m.grid, len(others))
	}
	if !s.found {
		return Hit{}, false
	}
	s.hit.Point = s.at(s.hit.Distance)
	s.hit.Other = s.id
	if s.id >= len(others) {
		s.hit.Other = -1
	}
	return s.hit, true
}

// walk searches the way stage by stage, so that a long ray costs only as far as it gets.
func (s *sweep) walk(g *grid, firstID int) {
	for from, stage := 0.0, 0; g.extent.overlaps(s.area(from, s.length)); stage++ {
		to := from + g.cell
		if to > s.length || stage > len(g.pieces) { // By now one scan is cheaper than more stages.
			to = s.length
		}
		for id := range g.near(s.area(from, to)) {
			s.try(&g.pieces[id], firstID+id)
		}
		if s.first <= to {
			return
		}
		from = to
	}
}

func (s *sweep) at(distance float64) Vec { return s.body.Centre.Add(s.dir.Scale(distance)) }

// area returns the bounds of all that the body can touch on a part of its way.
func (s *sweep) area(from, to float64) bounds {
	r := s.body.Radius + 2*slop
	return around(s.at(from), s.at(to), s.body.Half.Add(Vec{r, r}))
}

// try closes in on a piece by Newton's method. The gap to a convex piece is convex along a straight
// way, so no step can overshoot, however long the way or thin the piece, and a gap that has stopped
// shrinking never shrinks again.
func (s *sweep) try(p *piece, id int) {
	if p.kind == interior {
		s.tryInterior(*p.ring, id)
		return
	}
	body, travelled := s.body, 0.0
	for step := 0; ; step++ {
		gap, normal := p.gap(body)
		if s.startsInside(gap) {
			s.offer(travelled, id, travelled, normal)
			return
		}
		rate := -normal.Dot(s.dir)
		if !(rate > parallel) {
			return
		}
		next := travelled + max(0, gap-s.hitGap)/rate
		if !(next <= s.first) {
			return
		}
		if gap <= s.hitGap+slop/2 || step == maxSteps {
			if !p.letsOut(s.body.Centre) {
				s.offer(next, id, travelled+min(gap/rate, maxLead), normal)
			}
			return
		}
		travelled = next
		body.Centre = s.at(next)
	}
}

// tryInterior keeps a body whose centre is inside a polygon from going away from the nearest way
// out.
func (s *sweep) tryInterior(r ring, id int) {
	if !r.contains(s.body.Centre) {
		return
	}
	if depth, out := r.exit(s.body.Centre); s.startsInside(-depth) || -out.Dot(s.dir) > parallel {
		s.offer(0, id, 0, out)
	}
}

// startsInside reports whether a ray starts inside a wall, where it is stopped whichever way it
// points.
func (s *sweep) startsInside(gap float64) bool { return s.hitGap == graze && gap < -slop }

// offer keeps a hit if it is the first so far. The body is to stop at distance, where it just
// touches.
func (s *sweep) offer(reached float64, id int, distance float64, normal Vec) {
	if !s.found || reached < s.first || reached == s.first && id < s.id {
		s.found = true
		s.first = reached
		s.id = id
		s.hit = Hit{Distance: min(max(distance, 0), s.length), Normal: normal}
	}
}
