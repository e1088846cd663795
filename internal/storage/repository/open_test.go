package repository_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

func everything(t *testing.T, s store.Store) (all []any) {
	t.Helper()
	note := func(v any) error { all = append(all, v); return nil }
	must(t, s.Scan(t.Context(), store.Visitor{
		Shape:     func(s store.Shape) error { return note(s) },
		World:     func(w store.WorldRecord) error { return note(w) },
		Row:       func(_ tick.WorldID, r store.Row) error { return note(r) },
		Character: func(c store.Character) error { return note(c) },
		Post:      func(p store.Post) error { return note(p) },
	}))
	return all
}

func TestSchemaMismatchAnywhereInTheStoreRefusesAndWritesNothing(t *testing.T) {
	type Shrunk struct{ Serial int8 }
	type Other struct{ Serial int8 }
	compiled, err := game.Compile(sim.Game{
		Name: "test", Worlds: []sim.Kind{{Name: "land"}},
		Types: []sim.Type{sim.Component[Shrunk]("item"), sim.Event[Other]("parcel")},
	})
	must(t, err)
	for where, put := range map[string]func(r *rig, ann sim.Entity){
		"the world":           func(r *rig, _ sim.Entity) { r.w.Spawn(Item{1}) },
		"a sleeping sector":   func(r *rig, _ sim.Entity) { r.w.Spawn(Item{1}, at(500, 500)) },
		"an absent character": func(r *rig, ann sim.Entity) { must(t, r.w.SetParent(r.w.Spawn(Item{1}), ann)) },
		"a waiting post":      func(r *rig, _ sim.Entity) { sim.PostTo(r.w, "bob", Parcel{1}) },
	} {
		r := start(t, sim.Kind{Large: true})
		seat, ann := r.settle("ann")
		put(r, ann)
		r.leave(seat)
		r.run(2 * idle)
		before := everything(t, r.store)
		if _, err := repository.Open(t.Context(), compiled, r.store); err == nil || !strings.Contains(err.Error(), ".serial") {
			t.Errorf("a schema mismatch in %s gave %v", where, err)
		}
		same(t, "the store", everything(t, r.store), before)
	}
}

func TestReopenedRepositoryWritesWithTheShapesThatTheStoreNowHas(t *testing.T) {
	ctx, s := t.Context(), memory.New()
	compiled, err := game.Compile(gameOf(sim.Kind{}))
	must(t, err)
	repo, err := repository.Open(ctx, compiled, s)
	must(t, err)
	must(t, s.Replace(ctx, true, func(store.Visitor) error { return nil }))
	must(t, s.AddShapes(ctx, []string{"takes the first number"}))

	if err := repo.Refresh(ctx); !errors.Is(err, store.ErrLostWrites) {
		t.Errorf("a refresh without the game's shapes gave %v", err)
	}
	must(t, repo.Reopen(ctx))
	event := repo.EncodeEvent(&Parcel{7}, tick.Moment{})

	next, err := repository.Open(ctx, compiled, s)
	must(t, err)
	read, _, err := next.DecodeEvent(ctx, event)
	must(t, err)
	same(t, "the event", read, any(&Parcel{7}))
}
