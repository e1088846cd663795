package integration_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/sim"
)

func TestEmptyWorldRunsNoTickAndSavesNothingUntilSomeoneComes(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		var ticks atomic.Int64
		hub := &w.rules.Worlds[0]
		hub.Linger, hub.Systems = time.Hour, []sim.System{func(*sim.World) { ticks.Add(1) }}
		w.enter("depot/a").Close()
		pass(3 * time.Second)
		before := ticks.Load() + w.disk.commits.Load()
		pass(time.Minute)
		wantEqual(t, "ticks and commits", ticks.Load()+w.disk.commits.Load()-before, 0)
		wantFullRate(t, w.enter("depot/a").Client, 2)
	})
}

func TestPausedWorldRunsNoTickYetKeepsItsClientsAndAnswersAndSavesACommand(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/a")
		w.wish(ann, Wish{Verb: "pause", Text: "on"})
		pass(3 * time.Second)
		paused := ann.View().Tick()
		pass(time.Minute)
		w.do(ann.Client, Order{Verb: "add", N: 1})
		wantEqual(t, "ticks in a minute and a command", ann.View().Tick()-paused, 1)
		wantEqual(t, "connections", len(ann.wires), 1)
		pass(3 * time.Second)

		w = w.follow(w.crash())
		w.start()
		w.wish(ann, Wish{Verb: "pause", Text: "off"})
		wantEqual(t, "the tally after a crash", tally(ann.View()), 1)
		wantFullRate(t, ann.Client, 2)
	})
}
