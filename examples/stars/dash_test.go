package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestDashIsBriefAndNeedsARest(t *testing.T) {
	g := orrerytest.Start(t, game)
	ann := g.Join("ann")
	speed := func() float64 { return sim.Col[motion.Speed](g.World()).Get(ann.Entity()).Max }

	if err := ann.Command(Dash{}); err != nil || speed() <= walkingSpeed {
		t.Fatalf("the first dash gave a speed of %v: %v", speed(), err)
	}
	g.Run(time.Second)
	if err := ann.Command(Dash{}); err == nil || speed() != walkingSpeed {
		t.Fatalf("a second later she has a speed of %v: %v", speed(), err)
	}
	g.Run(time.Second)
	if err := ann.Command(Dash{}); err != nil {
		t.Errorf("after a rest: %v", err)
	}
}
