package integration_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// Spiral is a timer whose handler calls itself without end.
type Spiral struct {
	CallsEngine bool
	Bytes       int // It first asks for this much memory.
}

var hoard []byte

func spiral(w *sim.World, e sim.Entity, s Spiral) {
	if s.Bytes > 0 {
		hoard = make([]byte, s.Bytes)
	}
	if s.CallsEngine {
		w.Tick()
	}
	if hoard == nil {
		spiral(w, e, s)
	}
}

// windUp sets a Spiral that is saved before it falls due.
func windUp(w *sim.World, _ sim.Entity, s Spiral) error {
	sim.After(w, 0, 500*time.Millisecond, s)
	return nil
}

// startSpiral is the OnStart of a world that must never open.
func startSpiral(w *sim.World) {
	if w.ID().Key == "spiral" {
		spiral(w, 0, Spiral{})
	}
}

func TestStackOverflowInOnStartCostsOneRestart(t *testing.T) {
	folder, doomed := t.TempDir(), client.Options{Params: map[string]string{"key": "spiral"}, Patience: -1}
	visit := func(stderr *journal) error {
		_, err := client.Connect(t.Context(), newYard().game(), urlIn(t, stderr), doomed)
		return err
	}
	process, before, _ := spawnIn(t, folder, client.Options{})
	wantEqual(t, "whether the first visit failed", visit(before) != nil, true)
	_ = process.Wait()
	wantText(t, before.String(), "stack overflow")

	_, after, c := spawnIn(t, folder, client.Options{})
	wantError(t, visit(after), client.Error{Code: "crashed"})
	after.await(t, "world failed in OnStart", "blocked until an operator reopens")
	must(t, c.Command(t.Context(), Order{Verb: "add"}))
}

func TestRecursionThatCallsTheEngineDoesNotEndTheProcess(t *testing.T) {
	_, stderr, c := spawn(t)
	other, err := client.Connect(t.Context(), newYard().game(), urlIn(t, stderr), client.Options{Params: map[string]string{"key": "other"}})
	must(t, err)
	defer other.Close()
	must(t, c.Command(t.Context(), Spiral{CallsEngine: true}))
	must(t, other.Command(t.Context(), Order{Verb: "nap", N: 2000})) // Another world's slow call is not blamed.
	stderr.await(t, "world failed", "about to overflow", "OnTimer[integration_test.Spiral]")
	stderr.await(t, "is blocked", "timer quarantined")
	must(t, c.Err())
}

func TestTimerThatEndsTheProcessCostsOneRestart(t *testing.T) {
	for name, timer := range map[string]Spiral{"stack overflow": {}, "out of memory": {Bytes: 1 << 47}} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			process, before, c := spawnIn(t, folder, client.Options{})
			must(t, c.Command(t.Context(), timer))
			_ = process.Wait()
			wantText(t, before.String(), "fatal error: ")
			if timer.Bytes == 0 { // The note in the store must do alone, as it does on PostgreSQL.
				must(t, os.Remove(filepath.Join(folder, "data", "yard", "last-crash")))
			}

			_, after, c := spawnIn(t, folder, client.Options{Token: c.Token()})
			after.await(t, "game code ended a server", "world=yard/0")
			for began := c.View().Tick(); c.View().Tick() < began+30; { // By then the timer is due, wherever the save was.
				must(t, c.Command(t.Context(), Order{Verb: "add"}))
			}
			wantEqual(t, "failures after the restart", after.count("world failed"), 0)
			// On a slow machine the first server has time to give a tick up, and to quarantine the timer itself.
			wantText(t, before.String()+after.String(), "OnTimer[integration_test.Spiral]", "timer quarantined")
		})
	}
}
