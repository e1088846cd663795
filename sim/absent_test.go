package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestDestroyAndCancelReachWhatIsAsleep(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		var ran journal
		var cart, load, spared sim.Entity
		var alarm sim.Timer
		game := largeGame(
			sim.OnTimer(func(_ *sim.World, _ sim.Entity, n Note) { ran.add(n.Text) }),
			sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Note) error {
				w.Destroy(spared)
				return errors.New("on second thoughts")
			}),
		)
		g := orrerytest.Start(t, game)
		g.Join("ann")
		w := g.World()
		cart, spared = w.Spawn(sim.Position(afar)), w.Spawn(sim.Position(afar))
		load, alarm = w.SpawnIn(cart), sim.After(w, spared, 10*time.Second, Note{"cancelled"})
		sim.After(w, spared, 10*time.Second, Note{"kept"})
		g.Run(asleep)
		if restarts {
			w = restart(t, g, game)
		}
		w.Destroy(cart)
		w.Cancel(alarm)
		same(t, "the command", verdict(g.Join("ann").Command(Note{})), "rejected: on second thoughts")
		if restarts {
			w = restart(t, g, game)
		}

		for _, to := range []space.Vec{afar, {}, afar} {
			w.Teleport(w.PlayerEntity("ann"), to)
			g.Run(asleep)
		}
		same(t, "alive", []bool{w.Alive(cart), w.Alive(load), w.Alive(spared)}, []bool{false, false, true})
		ran.expect(t, "kept")
	}
}

func TestRemovingWhatIsDeadLeavesNothingBehindInALargeWorld(t *testing.T) {
	game := largeGame()
	g := orrerytest.Start(t, game)
	old := g.World().Spawn()
	w := restart(t, g, game)
	young := w.Spawn()
	w.Destroy(old)
	w.Destroy(young)
	g.Step(1)
	before := g.Hash()
	w.Destroy(old)
	w.Destroy(young)
	w.Destroy(0)
	w.Cancel(0)
	same(t, "the state", g.Hash(), before)
}

func TestReachingForWhatHasLeftWithACharacterIsAMistake(t *testing.T) {
	test := &lenient{TB: t}
	g, w := start(test, sim.OnTimer(func(*sim.World, sim.Entity, Note) {}))
	ann := g.Join("ann")
	sword := w.SpawnIn(ann.Entity())
	curse := sim.After(w, sword, time.Hour, Note{})
	ann.Leave()
	g.Step(2)
	w.Destroy(sword)
	w.Cancel(curse)
	sim.After(w, sword, time.Hour, Note{})
	g.Step(1)
	same(t, "mistakes", len(test.mistakes), 3)

	g.Join("ann")
	for range 2 {
		w.Destroy(sword)
		w.Cancel(curse)
		g.Step(1)
	}
	same(t, "mistakes once she is back", len(test.mistakes), 3)
}

func TestRemovalThatMissedAnAbsentCharacterDoesNotStrikeLater(t *testing.T) {
	test, game := &lenient{TB: t}, largeGame()
	g := orrerytest.Start(test, game)
	ann := g.Join("ann")
	sword := g.World().SpawnIn(ann.Entity())
	ann.Leave()
	g.Step(2)
	must(t, g.Crash(game, 0))
	w := g.World()
	w.Destroy(sword) // This run cannot tell it from one that is asleep.
	g.Join("ann")
	same(t, "mistakes", len(test.mistakes), 1)

	must(t, w.SetParent(sword, 0))
	for _, to := range []space.Vec{afar, {}} {
		w.Teleport(w.PlayerEntity("ann"), to)
		g.Run(asleep)
	}
	same(t, "the sword that she dropped is alive", w.Alive(sword), true)
}

func TestWhatLeftWithACharacterIsRememberedAcrossRestarts(t *testing.T) {
	test := &lenient{TB: t}
	game := gameOf(handlers(sim.OnTimer(func(*sim.World, sim.Entity, Note) {})))
	g := startAwake(test, game)
	ann := g.Join("ann")
	for range 10_000 { // What the world must remember is longer than a string that clients may be sent.
		g.World().SpawnIn(ann.Entity())
	}
	sword, dead := g.World().SpawnIn(ann.Entity()), g.World().Spawn()
	curse := sim.After(g.World(), sword, time.Hour, Note{})
	g.World().Destroy(dead)
	ann.Leave()
	g.Step(2)
	restart(t, g, game)
	w := restart(t, g, game)
	w.Destroy(sword)
	w.Cancel(curse)
	w.Destroy(dead)
	g.Step(1)
	same(t, "mistakes", len(test.mistakes), 2)
}

func TestWhatDiedInAnEarlierRunDoesNotCountAsAsleep(t *testing.T) {
	game := largeGame(sim.OnTimer(func(*sim.World, sim.Entity, Note) {}))
	g := orrerytest.Start(t, game)
	w := g.World()
	dead := w.Spawn(sim.Position{})
	cancelled := sim.After(w, dead, time.Hour, Note{})
	w.Destroy(dead)
	restart(t, g, game)
	w = restart(t, g, game)
	g.Step(1)
	before := g.Hash()
	w.Destroy(dead)
	w.Cancel(cancelled)
	sim.After(w, dead, time.Hour, Note{})
	same(t, "the state", g.Hash(), before)
	g.Step(1)
}

func TestWhatWasAwakeAtARestartCanBeDestroyedInItsSleep(t *testing.T) {
	game := largeGame()
	g := orrerytest.Start(t, game)
	cart := g.World().Spawn(sim.Position(afar))
	g.Step(2)
	w := restart(t, g, game)
	same(t, "awake", w.Alive(cart), false)
	w.Destroy(cart)
	w.Teleport(g.Join("ann").Entity(), afar)
	g.Run(asleep)
	same(t, "alive", w.Alive(cart), false)
}
