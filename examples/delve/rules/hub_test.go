package rules

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestEveryoneArrivesAtOneSpotAndTheFortyFirstInACopy(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	for n := 2; n <= 41; n++ {
		p := g.Join(sim.PlayerID(fmt.Sprint(n)))
		if together := p.World() == ann.World(); together != (n <= 40) || mine[sim.Position](p) != mine[sim.Position](ann) {
			t.Fatalf("player %d is in %v, at %v", n, p.View().World(), mine[sim.Position](p))
		}
	}
}

func TestVillagersWanderButStayNearHome(t *testing.T) {
	g := orrerytest.StartWith(t, delve(), orrerytest.Options{KeepAwake: true})
	villager := first(g.World(), Resident{Villager})
	home, furthest := g.World().Position(villager), 0.0
	for range 60 {
		g.Run(time.Second)
		furthest = max(furthest, home.Distance(g.World().Position(villager)))
	}
	if furthest < 20 || furthest > 140 {
		t.Errorf("the villager went %.0f from home", furthest)
	}
}

func TestChatReachesThoseNearbyAsItWasTyped(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, near, far := g.Join("ann"), g.Join("near"), g.Join("far")
	g.World().Teleport(far.Entity(), g.World().Position(ann.Entity()).Add(space.Vec{X: earshot + 1}))
	must(t, ann.Command(Rename{Name: " <i>Ann</i> "}))
	refused(t, ann.Command(Rename{Name: " \t"}), "a name needs")
	refused(t, ann.Command(Rename{Name: "\u200b"}), "a name needs")
	refused(t, ann.Command(Rename{Name: "Ann\u202e"}), "control characters")
	refused(t, ann.Command(Say{Text: " "}), "say something")
	must(t, ann.Command(Say{Text: "<b>hi</b>"}))
	refused(t, ann.Command(Say{Text: "again"}), "breath")

	want := []orrerytest.Message[Speech]{{From: ann.Entity(), Value: Speech{Name: "<i>Ann</i>", Text: "<b>hi</b>"}}}
	if heard, overheard := orrerytest.Messages[Speech](near), orrerytest.Messages[Speech](far); !slices.Equal(heard, want) || len(overheard) > 0 {
		t.Errorf("near heard %v, and far %v", heard, overheard)
	}
}

func TestLockerOpensOnlyAtTheKeepersAndOutlastsARun(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	store := Put{Item: carried(ann, Book), Into: first(g.World(), Locker{})}
	g.World().Teleport(ann.Entity(), space.Vec{X: 500, Y: 250})
	refused(t, ann.Command(store), "quartermaster")
	visit(t, ann, Resident{Keeper})
	must(t, ann.Command(store))

	w := descend(t, g, ann)
	refused(t, ann.Command(Put{Item: first(w, Item{Book}), Into: ann.Entity()}), "quartermaster")
	escape(t, g, ann)
	visit(t, ann, Resident{Keeper})
	must(t, ann.Command(Put{Item: first(g.World(), Item{Book}), Into: ann.Entity()}))
	if carried(ann, Book) == 0 {
		t.Error("she did not get the book back")
	}
}

func TestKeeperBuysAndSells(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	refused(t, ann.Command(Buy{Kind: Potion}), "quartermaster")
	visit(t, ann, Resident{Keeper})
	refused(t, ann.Command(Buy{Kind: Cloak}), "costs 40 gold, and you have 20")
	refused(t, ann.Command(Buy{Kind: Crown}), "not for sale")
	must(t, ann.Command(Put{Item: carried(ann, Potion), Into: carried(ann, Bag)}))
	refused(t, ann.Command(Sell{Item: carried(ann, Bag)}), "empty it")
	must(t, ann.Command(Sell{Item: give(g.World(), ann.Entity(), Gem)}))
	must(t, ann.Command(Buy{Kind: Cloak}))
	if gold := mine[Purse](ann).Gold; gold != 20+35-40 || carried(ann, Cloak) == 0 || carried(ann, Gem) != 0 {
		t.Errorf("she has %d gold, the cloak %d and the gem %d", gold, carried(ann, Cloak), carried(ann, Gem))
	}
}

func TestBoardKeepsTheBestRunsForEveryHubAcrossACrash(t *testing.T) {
	g := orrerytest.Start(t, delve())
	for gold := range 10 {
		sim.Post(g.World(), theLedger, Result{Escaped: true, Gold: gold, Seconds: 60})
	}
	sim.Post(g.World(), theLedger, Result{Escaped: true, Gold: 9, Seconds: 50})
	sim.Post(g.World(), theLedger, Result{Gold: 99})
	g.Step(2)
	must(t, g.Crash(delve(), time.Minute))
	ann, bob := g.Join("ann"), g.Join("bob")
	g.Run(time.Second)
	must(t, g.World().Travel(sim.WorldID{Kind: HubKind, Key: "another"}, bob.Entity()))
	g.Run(time.Second)

	for _, p := range []*player{ann, bob} {
		var got []string
		for _, run := range client.Res[Board](p.View()).Best.All() {
			got = append(got, fmt.Sprintf("%d/%d", run.Gold, run.Seconds))
		}
		if want := "[9/50 9/60 8/60 7/60 6/60 5/60 4/60 3/60]"; fmt.Sprint(got) != want {
			t.Errorf("the board in %v is %v, want %s", p.View().World(), got, want)
		}
	}
}

func TestKeeperDoesNotServeThroughTheBackOfTheShop(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, w := g.Join("ann"), g.World()
	w.Teleport(ann.Entity(), w.Position(first(w, Resident{Keeper})).Add(space.Vec{Y: -55}))
	for _, command := range []any{Buy{Potion}, Sell{carried(ann, Book)}, Put{carried(ann, Bag), first(w, Locker{})}} {
		refused(t, ann.Command(command), "quartermaster")
	}
}

func TestResidentCannotBeMadeToFloodTheChat(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, bob := g.Join("ann"), g.Join("bob")
	for range 5 {
		visit(t, ann, Resident{Keeper})
	}
	if heard := orrerytest.Messages[Speech](bob); len(heard) != 1 {
		t.Errorf("he heard %d greetings", len(heard))
	}
}
