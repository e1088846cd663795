package sim_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// chain makes entities that are each inside the one before.
func chain(t *testing.T, w *sim.World, length int) []sim.Entity {
	links := []sim.Entity{w.Spawn()}
	for i := 1; i < length; i++ {
		links = append(links, w.Spawn())
		must(t, w.SetParent(links[i], links[i-1]))
	}
	return links
}

func TestTreeIsWalkedBothWays(t *testing.T) {
	_, w := start(t)
	e := chain(t, w, 3)
	same(t, "parent and root", []sim.Entity{w.Parent(e[2]), w.Root(e[2]), w.Parent(e[0])}, []sim.Entity{e[1], e[0], 0})
	must(t, w.SetParent(e[2], e[0]))
	same(t, "children", [][]sim.Entity{w.Children(e[0]), w.Children(e[1])}, [][]sim.Entity{{e[1], e[2]}, nil})
}

func TestDestroyTakesAllThatIsStillInside(t *testing.T) {
	_, w := start(t)
	e := chain(t, w, 4)
	must(t, w.SetParent(e[3], 0))
	w.Destroy(e[0])
	same(t, "alive", []bool{w.Alive(e[0]), w.Alive(e[1]), w.Alive(e[2]), w.Alive(e[3])}, []bool{false, false, false, true})
}

func TestSetParentRefusesWhatWouldBreakATreeAndChangesNothing(t *testing.T) {
	g, w := start(t)
	player, long, short, dead := g.Join("ann").Entity(), chain(t, w, 63), chain(t, w, 2), w.Spawn()
	w.Destroy(dead)
	before := g.Hash()
	for _, c := range []struct {
		child, parent sim.Entity
		want          string
	}{
		{short[0], short[0], "inside itself"},
		{short[0], short[1], "inside itself"},
		{short[0], long[62], "64 deep"},
		{short[0], dead, "no longer there"},
		{dead, short[0], "no longer there"},
		{player, short[0], "a player cannot"},
	} {
		mentions(t, fmt.Sprint(w.SetParent(c.child, c.parent)), c.want)
	}
	same(t, "the hash", g.Hash(), before)
	must(t, w.SetParent(short[1], long[62]))
}

func TestWhatIsTakenOutOfABagStaysWhereItsHolderIs(t *testing.T) {
	g, w := start(t)
	ann, far := g.Join("ann"), g.Join("far")
	w.Add(far.Entity(), sim.Position{})
	bag := w.SpawnIn(ann.Entity())
	made, found, thrown := w.SpawnIn(bag, Health{}), w.Spawn(Health{}, sim.Position{}), w.SpawnIn(bag)
	must(t, w.SetParent(found, bag))
	w.Teleport(ann.Entity(), afar)
	w.Add(thrown, sim.Position{X: 7})
	for _, item := range []sim.Entity{made, found, thrown} {
		must(t, w.SetParent(item, 0))
	}
	g.Step(1)
	same(t, "where they are", []bool{w.Position(made) == afar, w.Position(found) == afar, w.Position(thrown).X == 7}, []bool{true, true, true})
	same(t, "seen from afar", far.View().Has(made) || far.View().Has(found), false)
}

func TestWhatIsPutInSomethingWithNoPositionKeepsItsOwnUntilItIsCarried(t *testing.T) {
	g, w := start(t)
	ann, shelf := g.Join("ann"), w.Spawn()
	kept, carried := w.Spawn(sim.Position{X: 7}), w.Spawn(sim.Position{X: 7})
	must(t, w.SetParent(kept, shelf))
	must(t, w.SetParent(carried, shelf))
	w.Teleport(ann.Entity(), afar)
	must(t, w.SetParent(carried, ann.Entity()))
	must(t, w.SetParent(kept, 0))
	must(t, w.SetParent(carried, 0))
	same(t, "where they are", []bool{w.Position(kept).X == 7, w.Position(carried) == afar}, []bool{true, true})
}

func TestWhatAHiddenHolderDropsIsAsHiddenUntilItIsPickedUp(t *testing.T) {
	game := gameOf(sim.Kind{})
	g := orrerytest.Start(t, game)
	w, red := g.World(), sim.ListOf("red")
	friend, foe := g.Join("friend"), g.Join("foe")
	w.Add(friend.Entity(), sim.Viewer{Groups: red})
	key := w.SpawnIn(w.SpawnIn(w.Spawn(sim.Audience{Groups: red})), Health{})
	must(t, w.SetParent(key, 0))
	g.Step(1)
	same(t, "seen on the ground", []bool{friend.View().Has(key), foe.View().Has(key)}, []bool{true, false})

	w = restart(t, g, game)
	must(t, w.SetParent(key, w.PlayerEntity("foe")))
	same(t, "seen in another's bag", w.Sees(w.PlayerEntity("friend"), key), false)
}

// Earlier releases left an item's Position on it when it was put in a bag, and their saves still have that.
func TestPositionThatAnItemHadInABagIsNotWhereItIsDropped(t *testing.T) {
	var onJoin sim.Entity
	game := gameOf(handlers(sim.OnJoin(func(w *sim.World, _ sim.Entity) { _ = w.SetParent(onJoin, 0) })))
	g := orrerytest.Start(t, game)
	ann, w := g.Join("ann"), g.World()
	old := func(holder sim.Entity) sim.Entity { return w.SpawnIn(holder, sim.Position{X: 7}) }
	w.Teleport(ann.Entity(), afar)
	later, thrown, inChest := old(ann.Entity()), old(ann.Entity()), old(w.Spawn(sim.Position(afar)))
	onJoin = old(ann.Entity())
	ann.Leave()
	g.Step(2)
	w = restart(t, g, game)
	g.Join("ann")
	w.Add(thrown, sim.Position{X: 9})
	for _, item := range []sim.Entity{later, thrown, inChest} {
		must(t, w.SetParent(item, 0))
	}
	where := []space.Vec{w.Position(onJoin), w.Position(later), w.Position(inChest), w.Position(thrown)}
	same(t, "where they are", where, []space.Vec{afar, afar, afar, {X: 9}})
}
