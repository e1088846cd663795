package world

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/space"
)

// Unloaded reports whether a point is in a sector that is not awake.
func (w *World) Unloaded(at space.Vec) bool {
	return w.sectors != nil && !w.sectors.isAwake(sector.Of(at, w.config.Kind.SectorSize))
}

// Frontier returns where the line between two finite points first enters a sector that is not
// awake. It walks along the line from sector to sector, so the awake sectors bound its cost.
func (w *World) Frontier(from, to space.Vec) (hit space.Hit, ok bool) {
	if w.sectors == nil {
		return hit, false
	}
	size := w.config.Kind.SectorSize
	line := to.Sub(from)
	at, end := sector.Of(from, size), sector.Of(to, size)
	fraction := 0.0 // This is how far along the line it enters the sector at.
	for w.sectors.isAwake(at) {
		if at == end {
			return space.Hit{}, false
		}
		dx, dy := int32(cmp.Compare(end.X, at.X)), int32(cmp.Compare(end.Y, at.Y))
		toBorder := space.Vec{X: float64(at.X + max(dx, 0)), Y: float64(at.Y + max(dy, 0))}.Scale(size).Sub(from)
		fractionX, fractionY := toBorder.X/line.X, toBorder.Y/line.Y
		crossesXFirst := dy == 0 || dx != 0 && fractionX <= fractionY
		if crossesXFirst {
			at.X += dx
			fraction = fractionX
			hit.Normal = space.Vec{X: float64(-dx)}
		} else {
			at.Y += dy
			fraction = fractionY
			hit.Normal = space.Vec{Y: float64(-dy)}
		}
	}
	if hit.Normal == (space.Vec{}) { // The line starts in a sector that is not awake.
		hit.Normal = from.Sub(to).Unit()
	}
	travelled := line.Scale(fraction)
	hit.Point = from.Add(travelled)
	hit.Distance = travelled.Len()
	hit.Other = -1
	return hit, true
}
