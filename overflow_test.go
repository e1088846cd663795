package orrery_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// Spiral is a timer whose handler calls itself without end.
type Spiral struct{ CallsEngine bool }

func spiral(w *sim.World, e sim.Entity, s Spiral) {
	if s.CallsEngine {
		w.Tick()
	}
	spiral(w, e, s)
}

// windUp sets a Spiral that is saved before it falls due.
func windUp(w *sim.World, _ sim.Entity, s Spiral) error {
	sim.After(w, 0, 500*time.Millisecond, s)
	return nil
}

func TestRecursionThatCallsTheEngineDoesNotEndTheProcess(t *testing.T) {
	_, stderr, c := spawn(t)
	must(t, c.Command(t.Context(), Spiral{CallsEngine: true}))
	stderr.await(t, "world failed", "about to overflow", "OnTimer[orrery_test.Spiral]")
	stderr.await(t, "is blocked", "timer quarantined")
	must(t, c.Err())
}

func TestStackOverflowInASavedTimerCostsOneRestart(t *testing.T) {
	folder := t.TempDir()
	process, before, c := spawnIn(t, folder, client.Options{})
	must(t, c.Command(t.Context(), Spiral{}))
	_ = process.Wait()
	wantText(t, before.String(), "stack overflow")

	_, after, c := spawnIn(t, folder, client.Options{Token: c.Token()})
	after.await(t, "game code ended a server", "OnTimer[orrery_test.Spiral]")
	for began := c.View().Tick(); c.View().Tick() < began+30; { // By then the timer is due, wherever the save was.
		must(t, c.Command(t.Context(), Order{Verb: "add"}))
	}
	wantEqual(t, "failures after the restart", after.count("world failed"), 0)
	// On a slow machine the first server has time to give the tick up, and to quarantine the timer itself.
	wantText(t, before.String()+after.String(), "timer quarantined")
}
