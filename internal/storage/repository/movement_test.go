package repository_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const movementInterval = 10 * rate

// startDrift starts a world in which all that has a position moves by 1 in each tick.
func startDrift(t *testing.T) *rig {
	drift := func(w *sim.World) {
		positions := sim.Col[sim.Position](w)
		for e := range sim.Join(positions) {
			positions.Mut(e).X++
		}
	}
	r := start(t, sim.Kind{Systems: []sim.System{drift}})
	r.movementInterval = movementInterval
	r.crash()
	return r
}

// mostTicksBehind returns for how many ticks some entity of a drifting world has not been saved.
func (r *rig) mostTicksBehind() (most int) {
	for _, stored := range r.stored() {
		if saved := thingOf(stored.Entity); saved.Placed && r.w.Alive(sim.Entity(stored.ID)) {
			most = max(most, int(sim.Col[sim.Position](r.w).Get(sim.Entity(stored.ID)).X-saved.At.X))
		}
	}
	return most
}

func TestASmallWorldThatOnlyMovesCommitsOnceAnInterval(t *testing.T) {
	r := startDrift(t)
	r.w.Spawn(at(0, 0))
	r.settle("ann")
	saves := r.run(3 * movementInterval)
	same(t, "commits", len(saves), 3)
	same(t, "rows and characters written", written(saves), 6)
}

func TestAWorldInWhichOnlyTimePassesCommitsOnceAnInterval(t *testing.T) {
	r := startDrift(t)
	_, ann := r.settle("ann")
	sim.Col[sim.Position](r.w).Remove(ann)
	r.run(rate)
	saves := r.run(3 * movementInterval)
	same(t, "commits", len(saves), 3)
	same(t, "rows and characters written", written(saves), 0)
}

func TestMovementIsSpreadOverTheIntervalAndNeverLate(t *testing.T) {
	const rows = 400
	r := startDrift(t)
	for i := range rows * tick.BlockSize {
		if e := r.w.Spawn(); i%tick.BlockSize == 0 {
			r.w.Add(e, at(0, 0))
		}
	}
	r.settle("ann")
	for range 25 {
		if count := written(r.run(rate)); count > rows/10+5 {
			t.Fatalf("%d of %d rows were written in one second of ten", count, rows)
		}
		if behind := r.mostTicksBehind(); behind > movementInterval {
			t.Fatalf("a position in the store is %d ticks old", behind)
		}
	}
}

func TestWhatIsNotPlainMovementIsSavedWithinASecond(t *testing.T) {
	for name, change := range map[string]func(r *rig, e sim.Entity){
		"a component":      func(r *rig, e sim.Entity) { r.w.Add(e, Item{2}) },
		"a teleport":       func(r *rig, e sim.Entity) { r.w.Teleport(e, space.Vec{X: 500}) },
		"a lost position":  func(r *rig, e sim.Entity) { sim.Col[sim.Position](r.w).Remove(e) },
		"a first position": func(r *rig, e sim.Entity) { r.w.Add(e+1, at(1, 1)) },
	} {
		r := startDrift(t)
		e := r.w.Spawn(at(0, 0))
		r.w.Spawn()
		r.settle("ann")
		change(r, e)
		saves := r.run(rate)
		same(t, "commits for "+name, len(saves), 1)
		same(t, "rows for "+name, len(saves[0].Rows), 1)
	}
}

func TestAPauseAndItsEndAreSavedWithinASecond(t *testing.T) {
	r := startDrift(t)
	r.settle("ann")
	for _, paused := range []bool{true, false} {
		r.core.SetPaused(paused)
		saves := r.run(rate)
		same(t, "saved", slices.ContainsFunc(saves, func(s *tick.Save) bool { return s.Header.Paused == paused }), true)
	}
}

func TestADurableCommandDoesNotWaitForOthersMovement(t *testing.T) {
	r := startDrift(t)
	r.w.Spawn(at(0, 0))
	for range tick.BlockSize {
		r.w.Spawn()
	}
	seat, _ := r.settle("ann")
	r.run(1) // This tick has the periodic save.
	r.buy(seat, 1)
	same(t, "written for the buyer and the item", written(r.run(1)), 2)
}

func TestAFlushAndAStopLeaveNoMovementOut(t *testing.T) {
	for name, in := range map[string]tick.In{"flush": {Flush: 1}, "stop": {Stop: true}} {
		r := startDrift(t)
		r.w.Spawn(at(0, 0))
		r.settle("ann")
		r.in.Flush = in.Flush
		r.in.Stop = in.Stop
		r.run(1)
		same(t, "ticks behind after a "+name, r.mostTicksBehind(), 0)
	}
}

func TestAWorldThatGoesIdleLeavesNoMovementUnsaved(t *testing.T) {
	r := startDrift(t)
	r.w.Spawn(at(0, 0))
	seat, _ := r.settle("ann")
	r.run(rate)
	r.leave(seat)
	r.run(1)
	same(t, "ticks behind", r.mostTicksBehind(), 0)
}
