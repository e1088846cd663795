package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestCometCostsOneStar(t *testing.T) {
	g := orrerytest.Start(t, game)
	ann, w := g.Join("ann"), g.World()
	moveStar(w, sim.Position{X: 900, Y: 500})
	w.Add(ann.Entity(), sim.Position{X: 100, Y: 60}, Score{Stars: 3})

	dropComet(w, 100)
	g.Run(300 * time.Millisecond)

	if stars(ann) != 2 {
		t.Errorf("she has %d stars, want 2", stars(ann))
	}
}
