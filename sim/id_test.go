package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestIdThatWasShownNeverMeansAnythingElse(t *testing.T) {
	ring := sim.OnTimer(func(*sim.World, sim.Entity, Note) {})
	for name, kind := range map[string]sim.Kind{"default": {}, "Persistent": {Persistent: true}, "Unsaved": {Unsaved: true}} {
		t.Run(name, func(t *testing.T) {
			kind.Handlers = []sim.Handler{ring}
			game := gameOf(kind)
			g := orrerytest.Start(t, game)
			var entity sim.Entity
			var timer sim.Timer
			spawn := func(after string) {
				t.Helper()
				w := g.World()
				nextEntity, nextTimer := w.Spawn(), sim.After(w, 0, time.Hour, Note{})
				if nextEntity <= entity || nextTimer <= timer {
					t.Errorf("after %s, entity %d and timer %d followed %d and %d", after, nextEntity, nextTimer, entity, timer)
				}
				entity, timer = nextEntity, nextTimer
			}
			spawn("the start")
			must(t, g.Crash(game, 0))
			spawn("a crash")
			must(t, g.Crash(game, 0))
			spawn("another crash")
			restart(t, g, game)
			spawn("a restart")
			g.World().Close("over")
			g.Step(1)
			g.Join("ann")
			spawn("a closing")
		})
	}
}

func TestRunThatOutgrowsItsReservedIdsReservesMore(t *testing.T) {
	game := gameOf(sim.Kind{Unsaved: true, Handlers: []sim.Handler{sim.OnTimer(func(*sim.World, sim.Entity, Note) {})}})
	g := orrerytest.Start(t, game)
	var last sim.Timer
	for w := g.World(); last < 1<<20+10; w.Cancel(last) {
		last = sim.After(w, 0, time.Hour, Note{})
	}
	g.Step(1)
	must(t, g.Crash(game, 0))
	if next := sim.After(g.World(), 0, time.Hour, Note{}); next <= last {
		t.Errorf("timer %d followed %d", next, last)
	}
}
