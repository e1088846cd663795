package rules

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestTwoInTheQueueGoInTogetherWithNoBot(t *testing.T) {
	_, w, _, bob := pairInDungeon(t)
	if bob.World() != w || w.TickRate() != 60 || sim.Col[Partner](w).Len() != 0 {
		t.Errorf("he is in %v, with %d bots", bob.World().ID(), sim.Col[Partner](w).Len())
	}
}

func TestOneAloneGetsAPartnerWhoFollowsAndFights(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	w := descend(t, g, ann)
	partner := first(w, Partner{Leader: ann.Entity()})
	w.Teleport(ann.Entity(), w.Position(first(w, Fixture{Kind: Lever}))) // beyond three doors
	slime := dummy(w, w.Position(ann.Entity()).Add(space.Vec{X: 40, Y: 30}))
	g.Run(20 * time.Second)
	if d := w.Position(partner).Distance(w.Position(ann.Entity())); d > heel || w.Alive(slime) {
		t.Errorf("the partner is %.0f from her, and the monster lives: %v", d, w.Alive(slime))
	}
}

func TestWayOutIsShutUntilTheLeverIsPulled(t *testing.T) {
	g, w, ann, bob := pairInDungeon(t)
	portcullis := first(w, Fixture{Kind: Portcullis})
	w.Teleport(ann.Entity(), w.Position(portcullis).Add(space.Vec{Y: 20}))
	ann.Input(motion.Steering{Y: -1})
	g.Run(3 * time.Second)
	refused(t, ann.Command(Use{Target: portcullis}), "lever")

	visit(t, bob, Fixture{Kind: Lever})
	refused(t, bob.Command(Use{Target: first(w, Fixture{Kind: Lever, Open: true})}), "has been done")
	g.Run(3 * time.Second)
	if mine[Delver](ann).Fate != Escaped || mine[sim.Watching](ann).Target != bob.Entity() || sim.Col[Monster](w).Len() == 0 {
		t.Errorf("she has %+v and %+v; %d monsters woke", mine[Delver](ann), mine[sim.Watching](ann), sim.Col[Monster](w).Len())
	}
}

func TestChestSpillsOnce(t *testing.T) {
	_, w, ann, _ := pairInDungeon(t)
	visit(t, ann, Fixture{Kind: Chest})
	refused(t, ann.Command(Use{Target: first(w, Fixture{Kind: Chest, Open: true})}), "has been done")
	if coins, items := sim.Col[Coin](w).Len(), sim.Col[Loot](w).Len(); coins == 0 || items != 1 {
		t.Errorf("out came %d coins and %d items", coins, items)
	}
}

func TestEscapedKeepTheirLootAndTheFallenDropTheirsAndWatch(t *testing.T) {
	g, w, ann, bob := pairInDungeon(t)
	w.Teleport(bob.Entity(), hall)
	plunder(t, bob, 30)
	gem := carried(bob, Gem)
	must(t, bob.Command(Put{Item: gem, Into: carried(bob, Bag)}))
	wound(w, bob.Entity(), 0, 100)
	g.Step(2)
	refused(t, bob.Command(PickUp{Item: gem}), "only watch")
	refused(t, bob.Command(Shoot{}), "only watch")
	if mine[Delver](bob) != (Delver{Fate: Fallen}) || mine[sim.Watching](bob).Target != ann.Entity() {
		t.Errorf("he has %+v and %+v", mine[Delver](bob), mine[sim.Watching](bob))
	}

	moveTo(ann, bob.Entity())
	must(t, ann.Command(PickUp{Item: gem}))
	escape(t, g, ann)
	if mine[Purse](ann).Gold != 50 || carried(ann, Gem) == 0 || sim.Col[Loot](g.World()).Len() > 0 {
		t.Errorf("she came home with %v and the gem %d", mine[Purse](ann), carried(ann, Gem))
	}
	if bob.World() != g.World() || mine[Purse](bob).Gold != 20 || carried(bob, Dagger) == 0 || mine[Health](bob).HP != 100 {
		t.Errorf("he is in %v, with %v and %v", bob.World().ID(), mine[Purse](bob), mine[Health](bob))
	}
	best, results := client.Res[Board](bob.View()).Best, orrerytest.Events[Result](g)
	if best.Len() != 1 || best.At(0).Gold != 30 || best.At(0).Names.Len() != 2 || len(results) != 1 {
		t.Errorf("the board has %v, and listeners heard %v", best, results)
	}
}

func TestDroppedPlayerHasThirtySecondsToComeBack(t *testing.T) {
	g, w, ann, bob := pairInDungeon(t)
	plunder(t, bob, 30)
	bob.Drop()
	g.Run(29 * time.Second)
	must(t, bob.Reconnect())
	if bob.World() != w || carried(bob, Gem) == 0 {
		t.Fatal("he lost his place or his loot")
	}

	gem := carried(bob, Gem)
	bob.Drop()
	g.Run(31 * time.Second)
	must(t, bob.Reconnect())
	if bob.World() != g.World() || carried(bob, Gem) != 0 || !ann.View().Has(gem) {
		t.Error("he should be home, and his loot on the dungeon's floor")
	}
}

func TestRunOutlastsARestartButNotItsDeadline(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	descend(t, g, ann)
	plunder(t, ann, 30)
	must(t, g.Restart(delve(), time.Minute))
	must(t, ann.Reconnect())
	if mine[Delver](ann).Gold != 30 || sim.Col[Partner](ann.World()).Len() != 1 {
		t.Fatalf("after the restart she has %+v in %v", mine[Delver](ann), ann.World().ID())
	}

	sim.MutRes[Run](ann.World()).Deadline = ann.World().Now().Add(time.Second)
	until(t, g, ann, HubKind)
	if told := orrerytest.Messages[Result](ann); len(told) != 1 || told[0].Value.Escaped || carried(ann, Gem) != 0 {
		t.Errorf("she was told %v, and has the gem %d", told, carried(ann, Gem))
	}
}

func TestEachEscapeLeadsDeeperUntilAFall(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	for _, want := range []int{450, 607, 450} {
		visit(t, ann, Resident{Warden})
		until(t, g, ann, RunKind)
		w := ann.World()
		if hp := sim.Col[Health](w).Get(first(w, Monster{Golem})).HP; hp != want {
			t.Errorf("the golem has %d HP, want %d", hp, want)
		}
		if want == 450 {
			escape(t, g, ann)
			continue
		}
		wound(w, ann.Entity(), 0, 100)
		until(t, g, ann, HubKind)
	}
}
