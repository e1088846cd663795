package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestRoundEndsForEveryoneAndIsRemembered(t *testing.T) {
	g := orrerytest.Start(t, game)
	ann, bob := g.Join("ann"), g.Join("bob")
	g.World().Add(ann.Entity(), Score{Stars: starsToWin})
	g.World().Add(bob.Entity(), Score{Stars: 2})
	g.Step(1)

	heard := orrerytest.Messages[Won](bob)
	if len(heard) != 1 || heard[0].Value.Player != ann.Entity() || stars(bob) != 0 {
		t.Errorf("bob heard %v, and has %d stars", heard, stars(bob))
	}
	if err := g.Restart(game, time.Hour); err != nil {
		t.Fatal(err)
	}
	if round := sim.Res[Round](g.World()); round.Number != 2 {
		t.Errorf("after a restart it is round %d, want 2", round.Number)
	}
}
