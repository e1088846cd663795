package space

const (
	// maxTurns is how many walls a body can follow in one move. What is left of the move after that is lost.
	maxTurns = 8
	// maxStalls is how many walls in a row can stop a body dead before it counts as cornered. Two are not enough:
	// at a seam the first may be the side of the next tile, and the second the floor along which the way is free.
	maxStalls = 3
	// minSize is the least half width of a body. One thinner than slop could sink right through a polyline.
	minSize = 4 * slop
)

// Slide moves a body towards a point, sliding along the map's walls and the other bodies, and returns where its
// centre ends: exactly at to, if nothing was in the way. Otherwise blocked is true and hit is the first obstacle.
//
// A body passes through no wall at any speed, and sinks into none by more than 0.00002. One that starts overlapping
// a wall is not pushed out: it can move out or along, but no deeper. A move is cut to a length of 4e9, and a body
// stays put if either end of its move is not finite.
func (m *Map) Slide(body Body, to Vec, others ...Body) (end Vec, hit Hit, blocked bool) {
	body = body.sound()
	if min(body.Half.X, body.Half.Y)+body.Radius < minSize {
		body.Radius = minSize
	}
	wish := to.Sub(body.Centre)
	if cut := wish.Limit(maxTravel); cut != wish {
		wish, to = cut, body.Centre.Add(cut)
	}

	way, stalls := wish, 0
	for turn := 0; turn < maxTurns && stalls < maxStalls && way != (Vec{}); turn++ {
		s := newSweep(body, way, sink)
		next, ok := s.run(m, others)
		if !ok {
			return to, hit, blocked
		}
		stalls++
		if next.Distance > slop {
			stalls = 0
		}
		if !blocked {
			hit, blocked = next, true
		} else if stalls >= turn { // still at the first hit, whose normal may have been that of a seam
			hit.Normal, hit.Other = next.Normal, next.Other
		}

		// Each turn bends what is left of the wish itself, not the last slide, so a body never works against it.
		wish = wish.Scale(1 - next.Distance/s.length)
		along := next.Normal.perp()
		body.Centre, way = next.Point, along.Scale(along.Dot(wish))
		to = body.Centre.Add(way)
	}
	return body.Centre, hit, blocked
}
