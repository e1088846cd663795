package replicate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// Stat makes a different component of each pair of types.
type Stat[Tens, Units any] struct{ Value int }

// stat gives access to one such component.
type stat struct {
	declare func(name string) sim.Type
	set     func(w *sim.World, e sim.Entity, value int)
	remove  func(w *sim.World, e sim.Entity)
	held    func(w *sim.World, e sim.Entity) (value int, ok bool)
	seen    func(view *client.View, e sim.Entity) (value int, ok bool)
}

func statOf[Tens, Units any]() stat {
	type T = Stat[Tens, Units]
	return stat{
		declare: func(name string) sim.Type { return sim.Component[T](name, sim.Replicated) },
		set:     func(w *sim.World, e sim.Entity, value int) { w.Add(e, T{value}) },
		remove:  func(w *sim.World, e sim.Entity) { sim.Col[T](w).Remove(e) },
		held: func(w *sim.World, e sim.Entity) (int, bool) {
			return sim.Col[T](w).Get(e).Value, sim.Col[T](w).Has(e)
		},
		seen: func(view *client.View, e sim.Entity) (int, bool) {
			value, ok := client.Get[T](view, e)
			return value.Value, ok
		},
	}
}

func elevenStats[T any]() []stat {
	return []stat{
		statOf[T, [0]int](), statOf[T, [1]int](), statOf[T, [2]int](), statOf[T, [3]int](),
		statOf[T, [4]int](), statOf[T, [5]int](), statOf[T, [6]int](), statOf[T, [7]int](),
		statOf[T, [8]int](), statOf[T, [9]int](), statOf[T, [10]int](),
	}
}

// stats has 99 components, which make 100 with the position.
var stats = slices.Concat(
	elevenStats[[0]int](), elevenStats[[1]int](), elevenStats[[2]int](),
	elevenStats[[3]int](), elevenStats[[4]int](), elevenStats[[5]int](),
	elevenStats[[6]int](), elevenStats[[7]int](), elevenStats[[8]int](),
)

func declareStats(stats []stat) (types []sim.Type) {
	for i, s := range stats {
		types = append(types, s.declare(fmt.Sprint("stat", i)))
	}
	return types
}

const movers = 1000

// jittering returns a scene whose entities have some components each, and all change course in each
// tick. So many of them also have one other component changed.
func jittering(components, wounded int) func(testing.TB) (*meter, func()) {
	return func(t testing.TB) (*meter, func()) {
		stats := stats[:components-1]
		m := newMeter(t, 1000, declareStats(stats)...)
		r := rand.New(rand.NewPCG(1, 1))
		var all []sim.Entity
		for range movers {
			e := m.Spawn(sim.Position{X: r.Float64()*4000 - 2000, Y: r.Float64()*4000 - 2000})
			for i, s := range stats {
				s.set(m.World, e, i)
			}
			all = append(all, e)
		}
		positions := sim.Col[sim.Position](m.World)
		return m, func() {
			for _, e := range all {
				at := positions.Mut(e)
				at.X += r.Float64()*4 - 2
				at.Y += r.Float64()*4 - 2
			}
			for range wounded {
				stats[r.IntN(len(stats))].set(m.World, all[r.IntN(movers)], r.IntN(100))
			}
		}
	}
}

func TestComponentsThatDoNotChangeCostNoBytes(t *testing.T) {
	cost := func(components int) float64 {
		m, move := jittering(components, 0)(t)
		m.run(2, move)
		return m.run(5, move)
	}
	same(t, "bytes with 100 components, against 2", cost(100), cost(2))
}

// BenchmarkManyComponents times a tick in which 1,000 entities all change course.
func BenchmarkManyComponents(b *testing.B) {
	for _, wounded := range []int{0, 30} {
		for _, components := range []int{3, 10, 100} {
			name := fmt.Sprintf("wounded=%d/components=%d", wounded, components)
			benchmarkScene(b, name, movers, jittering(components, wounded))
		}
	}
}
