package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestNearestTokenIsPickedUpHandedToTheNearestPlayerAndDropped(t *testing.T) {
	s, err := sceneNamed("market", "1")
	if err != nil {
		t.Fatal(err)
	}
	g := orrerytest.Start(t, s.market())
	ann, far, near := g.Join("ann"), g.Join("far"), g.Join("near")
	w := g.World()
	for i, p := range []*orrerytest.Player{ann, near, far} {
		w.Add(p.Entity(), sim.Position{X: 2000 + 100*float64(i), Y: 2000}, motion.Steering{})
	}
	g.Run(time.Minute)
	if awake := sim.Col[Token](w).Len(); awake == 0 || awake >= tokensPerMarket {
		t.Errorf("%d tokens are awake, want some but not all", awake)
	}
	positions := sim.Col[sim.Position](w)
	token := w.Spawn(positions.Get(ann.Entity()), Token{Serial: -1})

	for _, step := range []struct {
		by      *orrerytest.Player
		command any
		holder  sim.Entity
	}{{ann, PickUp{}, ann.Entity()}, {ann, Hand{}, near.Entity()}, {near, Drop{}, 0}} {
		if err := step.by.Command(step.command); err != nil || w.Parent(token) != step.holder || positions.Has(token) != (step.holder == 0) {
			t.Fatalf("after %T, %d holds the token, want %d: %v", step.command, w.Parent(token), step.holder, err)
		}
	}
	if ann.Command(Drop{}) == nil || ann.Command(Hand{}) == nil {
		t.Error("she gave away what she does not have")
	}
}
