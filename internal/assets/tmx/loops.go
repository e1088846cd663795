package tmx

import (
	"math"
	"slices"

	"github.com/orrery/orrery/space"
)

// touch is how near to a line a point lies on it. It is less than package space allows, so what is left passes there.
const touch = 0x1p-18

// loops cuts a polygon where it crosses itself, which the editor allows and a wall does not. It follows the outline,
// and whenever that meets its own trail, takes the loop off the trail.
func loops(corners []space.Vec) (all [][]space.Vec) {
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

// firstCrossing returns the edge of a trail that the way from its end to a point crosses first, or -1, and where.
func firstCrossing(trail []space.Vec, to space.Vec) (edge int, at space.Vec) {
	from, edge, nearest := trail[len(trail)-1], -1, math.Inf(1)
	for i := range len(trail) - 2 {
		if share, ok := cut(from, to, trail[i], trail[i+1]); ok && share < nearest {
			if _, ok := cut(trail[i], trail[i+1], from, to); ok {
				edge, nearest, at = i, share, from.Add(to.Sub(from).Scale(share))
			}
		}
	}
	return edge, at
}

// cut reports whether the line through a and b passes between p and q, and at what share of the way from p.
func cut(p, q, a, b space.Vec) (share float64, ok bool) {
	across := space.Vec{X: a.Y - b.Y, Y: b.X - a.X}
	dp, dq := across.Dot(p.Sub(a)), across.Dot(q.Sub(a))
	if (dp < 0) == (dq < 0) || min(math.Abs(dp), math.Abs(dq)) <= touch*across.Len() {
		return 0, false
	}
	return dp / (dp - dq), true
}
