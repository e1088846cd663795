package sim_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// bareWorld has no stream behind it, so that a tick is measured alone.
func bareWorld(tb testing.TB, saved bool, systems ...sim.System) (*world.World, *sim.World) {
	compiled, err := game.Compile(sim.Game{
		Name: "bench", Types: []sim.Type{motion.Types()}, Worlds: []sim.Kind{{Name: "field", Unsaved: !saved, Systems: systems}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	w := world.New(compiled, world.Config{Kind: compiled.Kinds[0], Listened: func(reflect.Type) bool { return false }})
	return w, (*sim.World)(w)
}

func movers(tb testing.TB, count int) *sim.World {
	_, w := bareWorld(tb, true)
	for range count {
		w.Spawn(sim.Position{}, motion.Velocity{X: 1, Y: 2})
	}
	return w
}

//go:noinline
func moveBySlices(positions []sim.Position, velocities []motion.Velocity) {
	velocities = velocities[:len(positions)]
	for i := range positions {
		p, v := &positions[i], velocities[i]
		p.X += v.X
		p.Y += v.Y
	}
}

func moveByJoin(w *sim.World) {
	positions, velocities := sim.Col[sim.Position](w), sim.Col[motion.Velocity](w)
	for e := range sim.Join(positions, velocities) {
		p, v := positions.Mut(e), velocities.Get(e)
		p.X += v.X
		p.Y += v.Y
	}
}

func moveByZip(w *sim.World) {
	for p, v := range sim.Zip(sim.Col[sim.Position](w), sim.Col[motion.Velocity](w)) {
		p.X += v.X
		p.Y += v.Y
	}
}

// BenchmarkJoin adds a velocity to each of 100,000 positions.
func BenchmarkJoin(b *testing.B) {
	const count = 100_000
	positions, velocities, w := make([]sim.Position, count), make([]motion.Velocity, count), movers(b, count)
	for i := range velocities {
		velocities[i] = motion.Velocity{X: 1, Y: 2} // memory that was never written is all one page
	}
	run := func(name string, move func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				move()
			}
		})
	}
	run("slices", func() { moveBySlices(positions, velocities) })
	run("Zip", func() { moveByZip(w) })
	run("Join", func() { moveByJoin(w) })
	// A system runs in a savepoint, so its writes are also logged for undo.
	table := (*world.World)(w).Table()
	for name, move := range map[string]sim.System{"Zip": moveByZip, "Join": moveByJoin} {
		run(name+"InASystem", func() {
			table.Begin()
			move(w)
			table.Commit()
		})
	}
}

// BenchmarkTick runs whole ticks in which 100 bodies go to and fro across sectors. The idle bodies are replicated and
// stand in the same area, and the movers' slots are spread among theirs.
func BenchmarkTick(b *testing.B) {
	for _, c := range []struct {
		idle  int
		saved bool
	}{{0, false}, {100_000, false}, {0, true}, {100_000, true}} {
		b.Run(fmt.Sprint("idle=", c.idle, "/saved=", c.saved), func(b *testing.B) {
			var moving []sim.Entity
			turnBack := func(w *sim.World) {
				velocities := sim.Col[motion.Velocity](w)
				for i := int(w.Tick() % 50); i < len(moving); i += 50 {
					v := velocities.Mut(moving[i])
					v.X, v.Y = -v.X, -v.Y
				}
			}
			core, w := bareWorld(b, c.saved, turnBack, motion.Move)
			for i := range 100 {
				for range c.idle / 100 {
					w.Spawn(sim.Position{X: float64(w.Rand().IntN(2000)), Y: float64(w.Rand().IntN(2000))}, motion.Round(8))
				}
				at := sim.Position{X: float64(i % 10 * 200), Y: float64(i / 10 * 200)}
				moving = append(moving, w.Spawn(at, motion.Round(8), motion.Velocity{X: 160, Y: 120}))
			}
			var in tick.In
			step := func() {
				if out := core.Step(in); out.Save != nil { // a world that is not saved pauses
					in.Saved = out.Save.Number
				}
			}
			for range 100 {
				step()
			}
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
			before := w.Position(moving[0])
			step()
			if w.Position(moving[0]) == before {
				b.Fatal("the world stood still")
			}
		})
	}
}

func TestJoinsDoNotAllocate(t *testing.T) {
	w := movers(t, 1000)
	for name, move := range map[string]sim.System{"Join": moveByJoin, "Zip": moveByZip} {
		if allocations := testing.AllocsPerRun(10, func() { move(w) }); allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

func TestCrossingASectorPublishesNothingOfWhatOnlyItsOwnerSees(t *testing.T) {
	core, w := bareWorld(t, true)
	core.Step(tick.In{Joins: []tick.Join{{Seat: 1, Player: "ann"}}})
	ann := w.PlayerEntity("ann")
	w.Add(ann, sim.Position{})
	w.SpawnIn(ann, motion.Speed{Max: 1})
	hat := w.SpawnIn(ann, sim.Public{}, motion.Round(1))
	core.Step(tick.In{})
	w.Add(ann, sim.Position{X: 300})
	published := map[sim.Entity]bool{}
	for _, change := range core.Step(tick.In{}).Frame.Changes {
		published[sim.Entity(change.ID)] = true
	}
	if len(published) != 2 || !published[ann] || !published[hat] {
		t.Errorf("published %v, want just the player %d and the hat %d", published, ann, hat)
	}
}
