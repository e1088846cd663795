package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// troubleWith runs game code in a tick, and returns its error, its panic and its mistakes as text.
func troubleWith(t *testing.T, code func(w *sim.World, player sim.Entity) error) string {
	test := &lenient{TB: t}
	compiled := gameOf(sim.Kind{MaxEntities: 500, Handlers: []sim.Handler{sim.OnCommand(func(w *sim.World, player sim.Entity, _ Note) error {
		return code(w, player)
	})}})
	compiled.Queues = []sim.Queue{{Name: "duel", Kind: "yard", Min: 2}}
	if err := orrerytest.Start(test, compiled).Join("ann").Command(Note{}); err != nil {
		test.Errorf("%v", err)
	}
	return strings.Join(test.mistakes, "\n")
}

func TestEachLimitOnGameCodeIsReachedAndNotPassed(t *testing.T) {
	for _, limit := range []struct {
		most int
		says string
		use  func(w *sim.World, player sim.Entity, n int) error
	}{
		{500, "has its most entities, 500", func(w *sim.World, _ sim.Entity, n int) error {
			for range n - 1 { // The player is one.
				w.Spawn()
			}
			return nil
		}},
		{200, "and the most is 200", func(w *sim.World, _ sim.Entity, n int) error {
			w.SetLabel(strings.Repeat("a", n))
			return nil
		}},
		{64, "a mode is at most 64 bytes", func(w *sim.World, player sim.Entity, n int) error {
			return w.Enqueue("duel", sim.Ticket{Mode: strings.Repeat("a", n)}, player)
		}},
		{12, "at most 12 columns", func(w *sim.World, _ sim.Entity, n int) error {
			for range sim.Join(sim.Col[Team](w), slices.Repeat([]sim.Term{sim.Col[Health](w)}, n-1)...) {
				break
			}
			return nil
		}},
		{256, "more than 256 indexes", func(w *sim.World, _ sim.Entity, n int) error {
			for range n {
				sim.IndexBy(func(t Team) int { return t.Number }).Find(w, 0)
			}
			return nil
		}},
		{64, "64", func(w *sim.World, last sim.Entity, n int) (err error) {
			for depth := 1; depth < n && err == nil; depth++ {
				child := w.Spawn()
				err, last = w.SetParent(child, last), child
			}
			return err
		}},
		{32, "only the first 32", func(w *sim.World, player sim.Entity, n int) error {
			groups := make([]string, n)
			for i := range groups {
				groups[i] = fmt.Sprint(i)
			}
			w.Add(player, sim.Viewer{Groups: sim.ListOf(groups...)})
			return nil
		}},
	} {
		try := func(n int) string {
			return troubleWith(t, func(w *sim.World, player sim.Entity) error { return limit.use(w, player, n) })
		}
		same(t, "at the limit: "+limit.says, try(limit.most), "")
		mentions(t, try(limit.most+1), limit.says)
		mentions(t, try(100*limit.most), limit.says)
	}
}

func TestTickTakesItsMostEventsAndNoMore(t *testing.T) {
	mentions(t, troubleWith(t, func(w *sim.World, _ sim.Entity) error {
		emitted := 0
		defer func() { same(t, "events before the panic", emitted, 1_048_576) }()
		for ; emitted < 1<<24; emitted++ {
			sim.Emit(w, Note{})
		}
		return nil
	}), "more than 1048576 events")
}

func TestDeclarationsAtTheirLimitsStart(t *testing.T) {
	type fresh struct{ F [4096]int8 }
	compiled := gameOf(sim.Kind{ViewRadius: 8, MaxRewind: 5 * time.Second})
	compiled.Worlds[0].TickRate, compiled.Types = 120, append(compiled.Types, sim.Component[fresh](strings.Repeat("a", 64), sim.Replicated))
	g := orrerytest.Start(t, compiled)
	ann := g.Join("ann")
	e := g.World().Spawn(fresh{F: [4096]int8{4095: 1}})
	g.Step(2)
	same(t, "whether the largest type is seen", ann.View().Has(e), true)

	mentions(t, refusalOf(sim.Component[fresh](strings.Repeat("a", 65))), "up to 64 letters")
	mentions(t, refusalOf(sim.Component[struct{ F [4097]int8 }]("big")), "the most is 4096")
	mentions(t, refusalOf(sim.Component[struct{ F [1 << 10][1 << 14]int8 }]("huge")), "the most is 4096")
}
