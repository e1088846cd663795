package world

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/space"
)

// Unloaded reports whether a point is in a sector that is not awake.
func (w *World) Unloaded(at space.Vec) bool {
	return w.sectors != nil && !w.sectors.awake(sector.Of(at, w.config.Kind.SectorSize))
}

// Frontier returns where the line between two finite points first is in a sector that is not awake. It walks the
// line's sectors, so it costs no more than there are awake ones.
func (w *World) Frontier(from, to space.Vec) (hit space.Hit, ok bool) {
	if w.sectors == nil {
		return hit, false
	}
	size, way, share := w.config.Kind.SectorSize, to.Sub(from), 0.0
	at, end := sector.Of(from, size), sector.Of(to, size)
	for w.sectors.awake(at) {
		if at == end {
			return space.Hit{}, false
		}
		dx, dy := int32(cmp.Compare(end.X, at.X)), int32(cmp.Compare(end.Y, at.Y))
		toBorder := space.Vec{X: float64(at.X + max(dx, 0)), Y: float64(at.Y + max(dy, 0))}.Scale(size).Sub(from)
		if x, y := toBorder.X/way.X, toBorder.Y/way.Y; dy == 0 || dx != 0 && x <= y {
			at.X, share, hit.Normal = at.X+dx, x, space.Vec{X: float64(-dx)}
		} else {
			at.Y, share, hit.Normal = at.Y+dy, y, space.Vec{Y: float64(-dy)}
		}
	}
	if hit.Normal == (space.Vec{}) { // it began there
		hit.Normal = from.Sub(to).Unit()
	}
	way = way.Scale(share)
	hit.Point, hit.Distance, hit.Other = from.Add(way), way.Len(), -1
	return hit, true
}
