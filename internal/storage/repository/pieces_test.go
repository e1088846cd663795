package repository_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

// meteredStore counts the bytes of the characters that are written to it.
type meteredStore struct {
	store.Store
	written int
}

func (m *meteredStore) Commit(ctx context.Context, change store.Change) error {
	for _, c := range change.Characters {
		m.written += len(c.Data) + len(c.Piece)
	}
	return m.Store.Commit(ctx, change)
}

// hoarder is a world in which ann has 1,000 items and 1,000 recipes.
type hoarder struct {
	*rig
	meter *meteredStore
	seat  tick.Seat
	ann   sim.Entity
	items []sim.Entity
}

func startHoarder(t *testing.T) *hoarder {
	h := &hoarder{meter: &meteredStore{Store: memory.New()}}
	h.rig = startOn(t, h.meter, gameOf(sim.Kind{}), "0")
	h.seat, h.ann = h.settle("ann")
	for serial := range 1000 {
		h.items = append(h.items, h.w.SpawnIn(h.ann, Item{serial}))
	}
	h.w.Add(h.ann, Recipes{sim.ListOf(make([]int, 1000)...)})
	h.run(rate)
	return h
}

// checkStored compares the stored character with the one in the world.
func (h *hoarder) checkStored(after string) {
	h.t.Helper()
	stored, err := h.repo.Character(h.t.Context(), "ann")
	must(h.t, err)
	_, held := h.core.Contents()
	describe := func(entities []tick.Entity) (things map[uint64]thing, recipes []int) {
		things = map[uint64]thing{}
		for _, e := range entities {
			things[e.ID] = thingOf(e)
		}
		for _, component := range entities[0].Components {
			if r, ok := component.(*Recipes); ok {
				recipes = append(recipes, r.Known.Slice()...)
			}
		}
		return things, recipes
	}
	gotThings, gotRecipes := describe(stored.Entities)
	wantThings, wantRecipes := describe(held[0].Character.Entities)
	same(h.t, "the entities after "+after, gotThings, wantThings)
	same(h.t, "the recipes after "+after, gotRecipes, wantRecipes)
}

func (h *hoarder) storedSize() int {
	stored, err := h.store.Character(h.t.Context(), "ann")
	must(h.t, err)
	return len(stored.Data)
}

func TestASmallChangeToALargeCharacterWritesLittle(t *testing.T) {
	h := startHoarder(t)
	for _, c := range []struct {
		name   string
		change func()
	}{
		{"a step", func() { h.w.Add(h.ann, at(6, 6)) }},
		{"a small component", func() { h.w.Add(h.ann, Item{-1}) }},
		{"a changed item", func() { h.w.Add(h.items[500], Item{-2}) }},
		{"a new item", func() { h.w.SpawnIn(h.items[3], Item{-3}) }},
		{"a dropped item", func() { must(t, h.w.SetParent(h.items[3], 0)) }},
		{"a picked up item", func() { must(t, h.w.SetParent(h.items[3], h.items[999])) }},
		{"a destroyed item", func() { h.w.Destroy(h.items[999]) }},
		{"a lost list", func() { sim.Col[Recipes](h.w).Remove(h.ann) }},
		{"a new list", func() { h.w.Add(h.ann, Recipes{sim.ListOf(7)}) }},
	} {
		h.meter.written = 0
		c.change()
		h.run(rate)
		if h.meter.written == 0 || h.meter.written > 200 {
			t.Errorf("%s wrote %d bytes", c.name, h.meter.written)
		}
		h.checkStored(c.name)
	}
}

func TestPiecesDoNotPileUp(t *testing.T) {
	h := startHoarder(t)
	first := h.storedSize()
	for i := range 300 {
		h.w.Add(h.items[i], Item{-i})
		if i%50 == 0 {
			h.w.Add(h.ann, Recipes{sim.ListOf(slices.Repeat([]int{i % 7}, 1000)...)})
		}
		h.run(rate)
		if size := h.storedSize(); size > 2*first {
			t.Fatalf("after %d changes, a character of %d bytes takes %d", i+1, first, size)
		}
	}
	h.checkStored("300 changes")
}

func TestALeaveAndAStopSaveACharacterInOnePart(t *testing.T) {
	for name, end := range map[string]func(*hoarder){
		"a leave": func(h *hoarder) { h.leave(h.seat) },
		"a stop":  func(h *hoarder) { h.in.Stop = true },
	} {
		h := startHoarder(t)
		end(h)
		held := h.run(1)[0].Characters[0]
		same(t, "split after "+name, held.IsSplit(), false)
		same(t, "items after "+name, len(h.storedItems()), 1000)
	}
}

func TestASplitCharacterThatACrashLeftIsCheckedExportedAndDowngraded(t *testing.T) {
	h := startHoarder(t)
	h.w.Destroy(h.items[0])
	h.run(rate)
	must(t, repository.Check(t.Context(), h.rules, h.store))

	var exported bytes.Buffer
	must(t, export.Export(t.Context(), h.rules, h.store, &exported, nil))
	same(t, "items exported", strings.Count(exported.String(), `"serial":`), 999)
	same(t, "lists exported", strings.Count(exported.String(), `"known":`), 1)

	earlier, err := game.Compile(sim.Game{
		Name: "test", Worlds: []sim.Kind{{Name: "land"}}, Types: []sim.Type{sim.Component[Item]("item")},
	})
	must(t, err)
	if repository.Check(t.Context(), earlier, h.store) == nil {
		t.Error("a build without the recipes passed the check")
	}
	_, err = repository.Downgrade(t.Context(), earlier, h.store)
	must(t, err)
	must(t, repository.Check(t.Context(), earlier, h.store))
	h.rules = earlier
	same(t, "items after the downgrade", len(h.storedItems()), 999)
}
