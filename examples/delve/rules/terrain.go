package rules

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	plot     = 32  // a sector is a grid of plots, each with at most one tree or rock, so there is always a way through
	clearing = 110 // around the camp and the ruin
	peaceful = 330 // no dens within this of them
)

// grow fills a sector of the wilds when it is first seen, and restocks its den each time that it wakes.
func grow(w *sim.World, s sim.Sector, first bool) {
	middle := s.Min.Add(s.Max).Scale(0.5)
	if min(s.X, s.Y) < 0 || max(middle.X, middle.Y) > wildsSize {
		return
	}
	if !first {
		restock(w, middle)
		return
	}
	plant(w, s)
	if min(middle.Distance(camp), middle.Distance(ruin)) < peaceful {
		return
	}
	switch {
	case s.X%8 == 4 && s.Y%8 == 4:
		spawnGate(w, "To camp", middle, Destination{Spot: camp})
	case (s.X+3*s.Y)%7 == 0:
		kind := pick(w, Slime, Slime, Bat, Skeleton, Wraith)
		for range 1 + w.Rand().IntN(3) {
			spawnMonster(w, kind, around(w, middle, 4).Vec())
		}
	case w.Rand().IntN(40) == 0:
		w.Spawn(Fixture{Kind: Chest}, sim.Position(middle))
	}
}

func plant(w *sim.World, s sim.Sector) {
	kinds := []FixtureKind{Oak, Oak, Oak, Pine, Rock}
	if w.ID() == Frostmere {
		kinds = []FixtureKind{Pine, Pine, Rock}
	}
	for y := s.Min.Y + plot/2; y < s.Max.Y; y += plot {
		for x := s.Min.X + plot/2; x < s.Max.X; x += plot {
			spot := around(w, space.Vec{X: x, Y: y}, 4)
			cleared := min(spot.Vec().Distance(camp), spot.Vec().Distance(ruin)) < clearing
			if !cleared && w.Rand().IntN(100) < woodedness(spot.Vec()) {
				w.Spawn(Fixture{Kind: pick(w, kinds...)}, spot, motion.Round(5), motion.Wall{})
			}
		}
	}
}

// woodedness is the share of plots that are taken, in percent. It rolls from meadow to grove and back.
func woodedness(p space.Vec) int {
	return 17 + int(14*space.Sin(p.X/170+space.Sin(p.Y/310))*space.Sin(p.Y/140))
}
