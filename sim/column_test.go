package sim_test

import (
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func TestComponentIsSetChangedAndRemoved(t *testing.T) {
	_, w := start(t)
	health, e := sim.Col[Health](w), w.Spawn()
	health.Set(e, Health{5})
	health.Mut(e).HP++
	same(t, "after a change", []any{health.Has(e), health.Get(e), health.Len()}, []any{true, Health{6}, 1})
	health.Remove(e)
	same(t, "after removal", []any{health.Has(e), health.Get(e), health.Len()}, []any{false, Health{}, 0})
}

func TestDestroyedEntityIsHiddenAtOnceAndReadableUntilTheTickEnds(t *testing.T) {
	g, w := start(t)
	health, e := sim.Col[Health](w), w.Spawn(Health{5})
	w.Destroy(e)
	health.Mut(e).HP = 9 // goes nowhere, and is no mistake
	same(t, "in the tick", []any{w.Alive(e), health.Has(e), health.Get(e)}, []any{false, false, Health{5}})
	g.Step(1)
	same(t, "after it", health.Get(e), Health{})
}

func TestIDThatNamesNothingFindsNothing(t *testing.T) {
	g, w := start(t)
	health, dead := sim.Col[Health](w), w.Spawn(Health{1})
	w.Destroy(dead)
	g.Step(1)
	w.Spawn(Health{2}) // takes the dead one's slot
	for _, e := range []sim.Entity{0, 1, dead, 1e15} {
		w.Destroy(e)
		health.Remove(e)
		same(t, "what is found", []any{w.Alive(e), health.Has(e), health.Get(e), len(w.Children(e))}, []any{false, false, Health{}, 0})
	}
	same(t, "the living", health.Len(), 1)
}

func TestResourceStartsAtItsDefaultsAndReachesPlayers(t *testing.T) {
	g, w := start(t)
	ann := g.Join("ann")
	same(t, "at first", client.Res[Round](ann.View()), Round{1, "warm-up"})
	sim.MutRes[Round](w).Number++
	g.Step(1)
	same(t, "on the server", sim.Res[Round](w), Round{2, "warm-up"})
	same(t, "in view", client.Res[Round](ann.View()), Round{2, "warm-up"})
}

func TestListsNeverChangeOnceMade(t *testing.T) {
	items := []int{1, 2, 3}
	list := sim.ListOf(items...)
	items[0], list.Slice()[1] = 0, 0
	changed := [][]int{list.Append(4).Slice(), list.With(0, 9).Slice(), list.Without(1).Slice()}
	same(t, "the new lists", changed, [][]int{{1, 2, 3, 4}, {9, 2, 3}, {1, 3}})
	same(t, "the old one", list.Slice(), []int{1, 2, 3})
}

func TestEachWorldHasItsOwnScratchWhichIsNotState(t *testing.T) {
	g, w := start(t)
	other, elsewhere := start(t)
	*sim.Scratch[[]int](w) = []int{1}
	same(t, "here and elsewhere", [][]int{*sim.Scratch[[]int](w), *sim.Scratch[[]int](elsewhere)}, [][]int{{1}, nil})
	same(t, "the hash", g.Hash(), other.Hash())
}
