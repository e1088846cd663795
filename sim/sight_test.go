package sim_test

import (
	"testing"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func audience(groups ...string) sim.Audience { return sim.Audience{Groups: sim.ListOf(groups...)} }

func viewer(groups ...string) sim.Viewer { return sim.Viewer{Groups: sim.ListOf(groups...)} }

func TestAudienceDoesNotShowWhatIsInABag(t *testing.T) {
	g, w := start(t)
	ann, red := g.Join("ann"), g.Join("red")
	w.Add(red.Entity(), viewer("red"))
	loot := w.Spawn(Health{}, audience("red"))
	must(t, w.SetParent(loot, ann.Entity()))
	buried := w.SpawnIn(w.SpawnIn(ann.Entity()), Health{}, audience("red"))
	badge := w.SpawnIn(ann.Entity(), Health{}, audience("red"))
	g.Step(1)
	seen := red.View()
	same(t, "seen", []bool{seen.Has(loot), seen.Has(buried), seen.Has(badge)}, []bool{false, false, true})

	w = restart(t, g, gameOf(sim.Kind{}))
	same(t, "seen after a restart", w.Sees(w.PlayerEntity("red"), loot), false)
	must(t, w.SetParent(loot, 0))
	same(t, "seen on the ground", w.Sees(w.PlayerEntity("red"), loot), true)
}

func TestChildIsShownToThoseWhoAreInEveryAudienceAboveIt(t *testing.T) {
	g, w := start(t)
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	w.Add(ann.Entity(), viewer("crew", "officers"))
	w.Add(bob.Entity(), viewer("crew"))
	w.Add(cat.Entity(), viewer("officers", "pirates"))
	g.Step(1)
	orders := w.SpawnIn(w.Spawn(audience("crew")), Health{}, audience("officers"))
	seen := func() []bool {
		g.Step(1)
		return []bool{ann.View().Has(orders), bob.View().Has(orders), cat.View().Has(orders)}
	}
	same(t, "at first", seen(), []bool{true, false, false})
	w.Add(ann.Entity(), viewer("officers", "pirates"))
	w.Add(bob.Entity(), viewer("crew", "officers"))
	same(t, "after a mutiny", seen(), []bool{false, true, false})
}

func TestSendNearNamesOnlyAnEntityThatIsShownToTheListener(t *testing.T) {
	g, w := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	w.Add(ann.Entity(), sim.Position{})
	w.Add(bob.Entity(), sim.Position{}, viewer("red"))
	hat := w.SpawnIn(ann.Entity(), sim.Public{})
	clock := w.SpawnIn(w.SpawnIn(hat), sim.Public{})
	radio := w.SpawnIn(w.Spawn(sim.Position{}, audience("blue")), audience("red"), sim.Public{})
	sim.SendNear(w, clock, 10, Note{"tick"})
	sim.SendNear(w, radio, 10, Note{"hiss"})
	w.Destroy(hat)
	sim.SendNear(w, clock, 10, Note{"crash"})
	g.Step(1)
	from := func(e sim.Entity) []orrerytest.Message[Note] {
		return []orrerytest.Message[Note]{{From: e, Value: Note{"tick"}}, {From: e, Value: Note{"crash"}}}
	}
	same(t, "what the owner hears", orrerytest.Messages[Note](ann), from(clock))
	same(t, "what another hears", orrerytest.Messages[Note](bob), from(hat))
}

func TestDroppedItemIsShownToNobodyFromWhomItsHolderIsHidden(t *testing.T) {
	g, w := start(t)
	ann, cat := g.Join("ann"), g.Join("cat")
	w.Add(ann.Entity(), viewer("captains"))
	w.Add(cat.Entity(), viewer("officers"))
	bag := w.SpawnIn(w.Spawn(audience("crew", "captains")), audience("officers", "captains"))
	item := w.SpawnIn(bag, Health{})
	must(t, w.SetParent(item, 0))
	g.Step(1)
	same(t, "seen", []bool{ann.View().Has(item), cat.View().Has(item)}, []bool{true, false})
}
