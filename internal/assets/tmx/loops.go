package tmx

import (
	"math"
	"slices"

	"github.com/orrery/orrery/space"
)

// onLineTolerance is how near a point must be to a line to count as on it. It is less than package
// space's tolerance, so any crossing that is left passes the check there.
const onLineTolerance = 0x1p-18

// splitIntoLoops cuts a polygon where it crosses itself, which the editor allows but a wall does
// not. It follows the outline, and whenever that crosses its own trail, it takes the loop off the
// trail.
func splitIntoLoops(corners []space.Vec) (all [][]space.Vec) {
	trail := []space.Vec{corners[0]}
	for i := range corners {
		next := corners[(i+1)%len(corners)]
		for {
			edge, at := firstCrossing(trail, next)
			if edge < 0 {
				break
			}
			all = append(all, append(slices.Clone(trail[edge+1:]), at))
			trail = append(trail[:edge+1], at)
		}
		trail = append(trail, next)
	}
	return append(all, trail[:len(trail)-1])
}

// firstCrossing extends a trail in a straight line to a point. It returns the first edge of the
// trail that this crosses and where, or -1 if there is none.
func firstCrossing(trail []space.Vec, to space.Vec) (edge int, at space.Vec) {
	from := trail[len(trail)-1]
	edge = -1
	nearest := math.Inf(1)
	for i := range len(trail) - 2 {
		if share, ok := crossing(from, to, trail[i], trail[i+1]); ok && share < nearest {
			if _, ok := crossing(trail[i], trail[i+1], from, to); ok {
				edge = i
				nearest = share
				at = from.Add(to.Sub(from).Scale(share))
			}
		}
	}
	return edge, at
}

// crossing reports whether the line through a and b passes between p and q, and at what fraction of
// the way from p.
func crossing(p, q, a, b space.Vec) (share float64, ok bool) {
	across := space.Vec{X: a.Y - b.Y, Y: b.X - a.X}
	dp, dq := across.Dot(p.Sub(a)), across.Dot(q.Sub(a))
	if (dp < 0) == (dq < 0) || min(math.Abs(dp), math.Abs(dq)) <= onLineTolerance*across.Len() {
		return 0, false
	}
	return dp / (dp - dq), true
}
