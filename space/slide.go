package space

const (
	// maxTurns is how many walls a body can follow in one move. What is left of the move after that
	// is lost.
	maxTurns = 8
	// maxStalls is how many walls in a row can stop a body dead before it counts as cornered. Two
	// are not enough: at a seam the first may be the side of the next tile, and the second the
	// floor along which the way is free.
	maxStalls = 3
	// minSize is the least half width of a body. One thinner than slop could sink right through a
	// polyline.
	minSize = 4 * slop
)

// Slide moves a body towards a point, sliding along the map's walls and the other bodies, and
// returns where its centre ends. If nothing was in the way, that is exactly to. Otherwise blocked
// is true, and hit is the first obstacle.
//
// A body never passes through a wall, at any speed, and never sinks into one by more than 0.00002.
// A body that starts out overlapping a wall is not pushed out. It can move out or along, but no
// deeper. A move is cut to a length of 4e9, and a body stays where it is if either end of its move
// is not finite.
func (m *Map) Slide(body Body, to Vec, others ...Body) (end Vec, hit Hit, blocked bool) {
	body = body.clamped()
	if min(body.Half.X, body.Half.Y)+body.Radius < minSize {
		body.Radius = minSize
	}
	intended := to.Sub(body.Centre)
	if cut := intended.Limit(maxTravel); cut != intended {
		intended = cut
		to = body.Centre.Add(cut)
	}

	way, stalls := intended, 0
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
			hit = next
			blocked = true
		} else if stalls >= turn {
			// The body is still at the first hit, whose normal may have been that of a seam.
			hit.Normal = next.Normal
			hit.Other = next.Other
		}

		// Each turn deflects what is left of the intended move, and not the last slide, so a body
		// never moves against its intent.
		intended = intended.Scale(1 - next.Distance/s.length)
		along := next.Normal.perp()
		body.Centre = next.Point
		way = along.Scale(along.Dot(intended))
		to = body.Centre.Add(way)
	}
	return body.Centre, hit, blocked
}
