package main

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const cometsPerSecond = 2

// Comet costs a star to the player whom it hits.
type Comet struct{}

func rainComets(w *sim.World) {
	if w.Rand().Float64() < cometsPerSecond*w.Delta() {
		dropComet(w, anywhere(w).X)
	}
}

func dropComet(w *sim.World, x float64) {
	w.Spawn(sim.Position{X: x, Y: 12}, Comet{}, motion.Round(10), motion.Sensor{}, motion.Velocity{Y: 180})
}

func strike(w *sim.World, comet, player sim.Entity) {
	score := sim.Col[Score](w).Mut(player)
	score.Stars = max(0, score.Stars-1)
	w.Destroy(comet)
}

func burnOut(w *sim.World, hit motion.WallHit) {
	if sim.Col[Comet](w).Has(hit.Entity) {
		w.Destroy(hit.Entity)
	}
}
