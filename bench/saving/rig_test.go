// Package saving holds the benchmarks of saving and of large worlds. They use SQLite on a real disk.
package saving

import (
	"reflect"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
	"github.com/orrery/orrery/sim"
)

const sectorSize, perSector = 256, 20

type Rock struct{ Weight int32 }

func quarry(large bool, handlers ...sim.Handler) sim.Game {
	return sim.Game{
		Name:   "quarry",
		Types:  []sim.Type{sim.Component[Rock]("rock", sim.Replicated)},
		Worlds: []sim.Kind{{Name: "quarry", Persistent: true, Large: large, Handlers: handlers}},
	}
}

// rig is a world and its store, with the benchmark in the place of the goroutines between them.
type rig struct {
	b     *testing.B
	store *sqlite.Store
	saves *repository.WorldSaves
	core  *world.World
	world *sim.World
	next  tick.In
}

func newRig(b *testing.B, g sim.Game, folder string) *rig {
	rules, err := game.Compile(g)
	must(b, err)
	r := &rig{b: b}
	r.store, err = sqlite.Open(folder)
	must(b, err)
	b.Cleanup(func() { _ = r.store.Close() })
	a, err := repository.Open(b.Context(), rules, r.store)
	must(b, err)
	config := world.Config{Kind: rules.Kinds[0], Key: "0", Listened: func(reflect.Type) bool { return false }}
	r.saves, config.Snapshot, err = a.Load(b.Context(), config.Kind, "0")
	must(b, err)
	r.core = world.New(rules, config)
	r.world = (*sim.World)(r.core)
	return r
}

// serve does what a tick asks of the store, in time for the next.
func (r *rig) serve(out tick.Out) {
	r.core.Reuse(out.Frame)
	r.next = tick.In{Saved: r.next.Saved, Flush: r.next.Flush}
	if out.Save != nil {
		must(r.b, r.saves.Commit(r.b.Context(), out.Save))
		r.next.Saved = out.Save.Number
	}
	if len(out.Loads) > 0 {
		var err error
		r.next.Sectors, _, err = r.saves.Sectors(r.b.Context(), out.Loads)
		must(r.b, err)
	}
}

func (r *rig) step(ticks int) {
	for range ticks {
		r.serve(r.core.Step(r.next))
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
