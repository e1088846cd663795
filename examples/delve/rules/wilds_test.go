package rules

import (
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// pass takes a gate, and waits for the land on its other side to wake.
func pass(t *testing.T, g *orrerytest.Game, p *player, gate string) {
	t.Helper()
	visit(t, p, Name{gate})
	g.Run(time.Second)
}

func TestGatesLeadWithinTheWildsToTheOtherMapAndHome(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	for _, leg := range []struct {
		gate  string
		world sim.WorldID
		spot  space.Vec
	}{
		{"To the wilds", Greenwood, camp},
		{"To the far ruin", Greenwood, ruin},
		{"To camp", Greenwood, camp},
		{"To Frostmere", Frostmere, camp},
		{"To town", g.World().ID(), mine[sim.Position](ann).Vec()},
	} {
		pass(t, g, ann, leg.gate)
		if ann.View().World() != leg.world || mine[sim.Position](ann).Vec() != leg.spot {
			t.Fatalf("%q led to %v in %v", leg.gate, mine[sim.Position](ann), ann.View().World())
		}
	}
}

func TestWhatIsDroppedInTheWildsOutlastsSleepAndARestart(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	pass(t, g, ann, "To the wilds")
	pass(t, g, ann, "To the far ruin")
	book, trees := carried(ann, Book), countNear[motion.Wall](ann.World(), ruin, 300)
	must(t, ann.Command(Drop{Item: book}))
	pass(t, g, ann, "To camp")
	g.Run(spoilsLast + time.Second)
	if ann.World().Alive(book) {
		t.Error("the ruin is still in memory")
	}
	ann.Leave()
	must(t, g.Restart(delve(), 24*time.Hour))

	bob := g.Join("bob")
	pass(t, g, bob, "To the wilds")
	pass(t, g, bob, "To the far ruin")
	must(t, bob.Command(PickUp{Item: book}))
	if now := countNear[motion.Wall](bob.World(), ruin, 300); trees == 0 || now != trees {
		t.Errorf("there were %d trees and rocks, and are %d", trees, now)
	}
}

func TestWildsEndAtTheirEdgeAndTheFallenWakeAtCamp(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	pass(t, g, ann, "To the wilds")
	w := ann.World()
	w.Teleport(ann.Entity(), space.Vec{X: wildsSize - 10, Y: wildsSize - 10})
	ann.Input(motion.Steering{X: 1, Y: 1})
	g.Run(time.Second)
	if corner := float64(256*sectorSize - HeroRadius); mine[sim.Position](ann) != (sim.Position{X: corner, Y: corner}) {
		t.Errorf("she got to %v", mine[sim.Position](ann))
	}
	if sim.Col[Monster](w).Len() == 0 {
		t.Error("nothing lives here")
	}

	ann.Input(motion.Steering{})
	wound(w, ann.Entity(), 0, 100)
	g.Step(2)
	if mine[sim.Position](ann).Vec() != camp || mine[Health](ann).HP != 100 {
		t.Errorf("she is at %v with %v", mine[sim.Position](ann), mine[Health](ann))
	}
}

func TestDenReplacesItsSlainButNotThoseLuredAway(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	pass(t, g, ann, "To the wilds")
	w := ann.World()
	monsters := sim.Col[Monster](w)
	comeBack := func() int {
		for _, spot := range []space.Vec{ruin, camp} {
			w.Teleport(ann.Entity(), spot)
			g.Run(7 * time.Second) // until the other place sleeps
		}
		return monsters.Len()
	}
	native := comeBack()

	for e := range sim.Join(monsters) {
		w.Teleport(e, camp.Add(space.Vec{Y: 100}))
		sim.Col[mind](w).Mut(e).Busy = w.Now().Add(time.Minute)
	}
	if now := comeBack(); native == 0 || now != native {
		t.Errorf("%d monsters were lured away, and now there are %d", native, now)
	}

	for e := range sim.Join(monsters) {
		wound(w, e, ann.Entity(), 1000)
	}
	g.Step(1)
	if left, now := monsters.Len(), comeBack(); left != 0 || now != native {
		t.Errorf("%d of %d monsters survived, and now there are %d", left, native, now)
	}
}
