package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/space"
)

// path is the way that a body went in one tick. It is straight up to the first wall, and is taken
// to be straight from there on. Time runs from 0 to 1.
type path struct {
	from, bend, to space.Vec
	bendTime       float64
}

func (p path) at(time float64) space.Vec {
	switch {
	case time == 1:
		return p.to
	case time < p.bendTime:
		return p.from.Add(p.bend.Sub(p.from).Scale(time / p.bendTime))
	default:
		return p.bend.Add(p.to.Sub(p.bend).Scale((time - p.bendTime) / (1 - p.bendTime)))
	}
}

func (x *index) travel(slot ecs.Slot, p path) {
	x.paths = ecs.Grown(x.paths, int(slot))
	x.paths[slot] = p
	x.travelled.Add(slot)
}

// path returns the way that a placed body went in the Move in progress.
func (x *index) path(slot ecs.Slot) path {
	if x.travelled.Has(slot) {
		return x.paths[slot]
	}
	at := x.entries[slot].shape.Centre
	return path{from: at, bend: at, to: at, bendTime: 1}
}

// meet reports whether two placed bodies touched on their way in the Move in progress, and when
// they first did. If they did not, the time is the last at which they could have come to touch.
func (x *index) meet(slotA, slotB ecs.Slot) (time float64, ok bool) {
	if !x.travelled.Has(slotA) && !x.travelled.Has(slotB) {
		return 0, false
	}
	// Work relative to b. Between two bends, a then moves in a straight line.
	a := x.entries[slotA].shape
	b := x.entries[slotB].shape
	pathA := x.path(slotA)
	pathB := x.path(slotB)
	b.Centre = space.Vec{}
	start := 0.0
	for _, end := range [...]float64{
		min(pathA.bendTime, pathB.bendTime), max(pathA.bendTime, pathB.bendTime), 1,
	} {
		if end == start {
			continue
		}
		a.Centre = pathA.at(start).Sub(pathB.at(start))
		if fraction, ok := a.Meets(pathA.at(end).Sub(pathB.at(end)), b); ok {
			return start + float64(fraction*(end-start)), true
		}
		start = end
	}
	return 1, false
}
