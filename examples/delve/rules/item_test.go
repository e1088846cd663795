package rules

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestOfTwoWhoGrabOneItemTheSecondIsToldWhy(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, bob := g.Join("ann"), g.Join("bob")
	gem := g.World().Spawn(Item{Gem}, mine[sim.Position](ann))
	g.Step(1)
	hers, his := ann.Send(PickUp{Item: gem}), bob.Send(PickUp{Item: gem})
	g.Step(1)

	must(t, hers.Err)
	refused(t, his.Err, "somebody else has it")
	if ann.View().Parent(gem) != ann.Entity() || bob.View().Has(gem) {
		t.Error("the gem is not hers alone")
	}
}

func TestBagsNestButNotInThemselves(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, bob := g.Join("ann"), g.Join("bob")
	outer, inner, book := carried(ann, Bag), give(g.World(), ann.Entity(), Bag), carried(ann, Book)
	must(t, ann.Command(Put{Item: book, Into: inner}))
	must(t, ann.Command(Put{Item: inner, Into: outer}))
	refused(t, ann.Command(Put{Item: outer, Into: outer}), "inside itself")
	refused(t, ann.Command(Put{Item: outer, Into: inner}), "inside itself")
	refused(t, ann.Command(Put{Item: outer, Into: carried(ann, Potion)}), "no bag of yours")
	refused(t, ann.Command(Put{Item: outer, Into: bob.Entity()}), "no bag of yours")

	must(t, ann.Command(Drop{Item: outer}))
	must(t, bob.Command(PickUp{Item: outer}))
	if bob.View().Parent(book) != inner || ann.View().Has(book) {
		t.Error("the book did not go with the bags")
	}
}

func TestNothingIsReachedThroughAWallOrFromAfar(t *testing.T) {
	_, w, ann, _ := pairInDungeon(t)
	door := first(w, Fixture{Kind: Door})
	gem := w.Spawn(Item{Gem}, sim.Position(w.Position(door).Add(space.Vec{X: 12})))
	refused(t, ann.Command(PickUp{Item: gem}), "too far")
	w.Teleport(ann.Entity(), w.Position(door).Add(space.Vec{X: -12}))
	refused(t, ann.Command(PickUp{Item: gem}), "wall in the way")
	must(t, ann.Command(Use{Target: door}))
	must(t, ann.Command(PickUp{Item: gem}))
}

func TestOthersSeeWhatIsWornAndNothingElse(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, bob := g.Join("ann"), g.Join("bob")
	dagger, sword := carried(ann, Dagger), give(g.World(), ann.Entity(), Sword)
	refused(t, ann.Command(Equip{Item: carried(ann, Potion), On: true}), "cannot be worn")
	must(t, ann.Command(Equip{Item: sword, On: true}))
	if seen := bob.View(); seen.Parent(sword) != ann.Entity() || seen.Has(dagger) || seen.Has(carried(ann, Potion)) {
		t.Error("he does not see just her sword")
	}
	must(t, bob.Command(Look{At: ann.Entity()}))
	if told := orrerytest.Messages[Notice](bob); len(told) != 1 || told[0].Value.Text != mine[Name](ann).Text+", with a sword." {
		t.Errorf("he was told %v", told)
	}
	g.Run(time.Second) // He saw the dagger until she drew the sword.
	refused(t, bob.Command(Look{At: dagger}), "no longer there")
	must(t, ann.Command(Equip{Item: sword}))
	if bob.View().Has(sword) {
		t.Error("he sees the sword that she has put away")
	}
}

func TestBookIsReadByWhoeverFindsItAfterACrash(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	book, author := carried(ann, Book), mine[Name](ann).Text
	refused(t, ann.Command(Write{Book: book, Text: "untitled"}), "needs a title")
	refused(t, ann.Command(Write{Book: carried(ann, Bag), Title: "Bag"}), "not a book")
	must(t, ann.Command(Write{Book: book, Title: "<h1>Maps", Text: "Go <east>."}))
	must(t, g.Crash(delve(), time.Second))
	ann, bob := g.Join("ann"), g.Join("bob")
	refused(t, bob.Command(Read{Book: book}), "no longer there")
	must(t, ann.Command(Drop{Item: book}))

	refused(t, bob.Command(Write{Book: book, Title: "Mine"}), "not carrying")
	must(t, bob.Command(Read{Book: book}))
	want := Page{Book: book, Title: "<h1>Maps", Author: author, Text: "Go <east>."}
	if pages := orrerytest.Messages[Page](bob); len(pages) != 1 || pages[0].Value != want {
		t.Errorf("he read %v", pages)
	}
}

func TestPotionHealsOnlyTheHurt(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann := g.Join("ann")
	drink := Use{Target: carried(ann, Potion)}
	refused(t, ann.Command(drink), "not hurt")
	g.World().Add(ann.Entity(), Health{HP: 70, Max: 100})
	must(t, ann.Command(drink))
	refused(t, ann.Command(drink), "no longer there")
	if hp := mine[Health](ann).HP; hp != 100 {
		t.Errorf("she has %d HP", hp)
	}
}

func TestPacksAndTheGroundHaveLimitsAndTheHubIsSwept(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, w := g.Join("ann"), g.World()
	for range maxLitter {
		must(t, ann.Command(Drop{Item: give(w, ann.Entity(), Gem)}))
	}
	refused(t, ann.Command(Drop{Item: carried(ann, Book)}), "no room on the ground")
	kept := first(w, Item{Gem})
	must(t, ann.Command(PickUp{Item: kept}))
	for len(contents(w, ann.Entity())) < MaxItems {
		give(w, ann.Entity(), Potion)
	}
	refused(t, ann.Command(PickUp{Item: kept + 1}), "room for only 24")
	must(t, ann.Command(Put{Item: kept, Into: carried(ann, Bag)}))

	g.Run(sweptAfter)
	if left := countNear[Item](w, w.Position(ann.Entity()), litterRadius); left != 0 || !w.Alive(kept) {
		t.Errorf("%d things lie about, and she still has her gem: %v", left, w.Alive(kept))
	}
}

// A client may name any entity at all. A mistake in a handler would fail the test too.
func TestNoVerbTakesWhatIsAnothers(t *testing.T) {
	g := orrerytest.Start(t, delve())
	ann, bob := g.Join("ann"), g.Join("bob")
	w := g.World()
	moveTo(ann, first(w, Resident{Keeper}))
	moveTo(bob, ann.Entity())
	for _, e := range append(w.Children(ann.Entity()), 0, 1, ann.Entity(), bob.Entity(), first(w, Resident{Keeper}), 1<<40) {
		for _, command := range []any{
			PickUp{e}, Drop{e}, Put{e, bob.Entity()}, Equip{e, true}, Read{e}, Write{e, "Mine", ""}, Sell{e},
		} {
			if bob.Command(command) == nil {
				t.Errorf("%#v was allowed", command)
			}
		}
	}
	if _, worn := client.Get[Worn](bob.View(), carried(ann, Dagger)); !worn {
		t.Error("she lost her dagger")
	}
}

// Inside a shut door, one could be neither seen nor hit.
func TestDoorDoesNotShutOnAnyone(t *testing.T) {
	_, w, ann, _ := pairInDungeon(t)
	door := first(w, Fixture{Kind: Door})
	visit(t, ann, Fixture{Kind: Door})
	refused(t, ann.Command(Use{Target: door}), "in the doorway")

	w.Teleport(ann.Entity(), w.Position(door).Add(space.Vec{X: -20}))
	slime := dummy(w, w.Position(door).Add(space.Vec{X: 5, Y: 10}))
	refused(t, ann.Command(Use{Target: door}), "in the doorway")
	w.Destroy(slime)
	must(t, ann.Command(Use{Target: door}))
}
