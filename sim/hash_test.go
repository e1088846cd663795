package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// churn lets the order of every query, timer and departure decide something.
var churn = gameOf(sim.Kind{
	SectorSize: 10,
	Systems: []sim.System{func(w *sim.World) {
		at := sim.Position{X: w.Rand().Float64() * 100, Y: w.Rand().Float64() * 100}
		e := w.Spawn(at, Team{w.Rand().IntN(3)}, Health{})
		sim.After(w, e, time.Duration(w.Rand().IntN(3000))*time.Millisecond, Note{})
		for _, other := range append(append(w.Within(at.Vec(), 500), byTeam.Find(w, 1)...), w.Players()...) {
			w.Add(other, Health{w.Rand().IntN(100)})
		}
		_ = w.SetParent(e, e-sim.Entity(w.Rand().IntN(9)))
	}},
	Handlers: []sim.Handler{
		sim.OnTimer(func(w *sim.World, e sim.Entity, _ Note) { w.Destroy(e) }),
		sim.OnLeave(func(w *sim.World, player sim.Entity, _ sim.LeaveReason) { w.Spawn(Team{int(player)}) }),
	},
})

func TestSameSeedAndInboxGiveTheSameHash(t *testing.T) {
	play := func(seed uint64) uint64 {
		g := orrerytest.StartWith(t, churn, orrerytest.Options{Seed: seed})
		for i := range 10 {
			g.Join(sim.PlayerID(fmt.Sprint(i))).Input(Throttle{i})
			g.Step(10)
		}
		g.World().Close("")
		g.Step(1)
		return g.Hash()
	}
	first := play(7)
	same(t, "further runs", []uint64{play(7), play(7), play(7)}, []uint64{first, first, first})
	if play(8) == first {
		t.Error("another seed gave the same hash")
	}
}

func TestHashNoticesEachKindOfState(t *testing.T) {
	type scene struct {
		*sim.World
		g    *orrerytest.Game
		a, b sim.Entity
	}
	seen := map[uint64]string{}
	for name, change := range map[string]func(s scene){
		"nothing":          func(scene) {},
		"a tick":           func(s scene) { s.g.Step(1) },
		"a player":         func(s scene) { s.g.Join("ann") },
		"another player":   func(s scene) { s.g.Join("bob") },
		"an entity":        func(s scene) { s.Spawn() },
		"a tag":            func(s scene) { s.Add(s.a, Poisoned{}) },
		"a tag elsewhere":  func(s scene) { s.Add(s.b, Poisoned{}) },
		"a server's value": func(s scene) { s.Add(s.a, Team{1}) },
		"less than a step": func(s scene) { s.Add(s.a, sim.Position{X: 1e-300}) },
		"a vast number":    func(s scene) { s.Add(s.a, Team{1 << 60}) },
		"one more":         func(s scene) { s.Add(s.a, Team{1<<60 + 1}) },
		"a group":          func(s scene) { s.Add(s.a, sim.Audience{Groups: sim.ListOf("red")}) },
		"another group":    func(s scene) { s.Add(s.a, sim.Audience{Groups: sim.ListOf("rex")}) },
		"a parent":         func(s scene) { must(t, s.SetParent(s.a, s.b)) },
		"a resource":       func(s scene) { sim.MutRes[Round](s.World).Title = "" },
		"a pause":          func(s scene) { s.SetPaused(true) },
		"a random draw":    func(s scene) { s.Rand().Uint64() },
		"a timer":          func(s scene) { sim.After(s.World, 0, 0, Note{}) },
		"a later timer":    func(s scene) { sim.After(s.World, 0, time.Hour, Note{}) },
		"a timer's entity": func(s scene) { sim.After(s.World, s.a, 0, Note{}) },
		"a timer's event":  func(s scene) { sim.After(s.World, 0, 0, Note{"x"}) },
		"a spent timer":    func(s scene) { s.Cancel(sim.After(s.World, 0, 0, Note{})) },
	} {
		g, w := start(t, sim.OnTimer(func(*sim.World, sim.Entity, Note) {}))
		change(scene{w, g, w.Spawn(Team{}, sim.Position{}), w.Spawn()})
		if other, taken := seen[g.Hash()]; taken {
			t.Errorf("%s and %s give the same hash", name, other)
		}
		seen[g.Hash()] = name
	}
}
