package saving

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/sim"
)

var byWeight = sim.IndexBy(func(r Rock) int32 { return r.Weight })

// amongRocks runs a benchmark in worlds where that many entities are awake: every eleventh holds the next ten.
func amongRocks(b *testing.B, run func(b *testing.B, r *rig, rocks []sim.Entity)) {
	for _, count := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			r := newRig(b, quarry(false), b.TempDir())
			rocks := make([]sim.Entity, count)
			for i := range rocks {
				rocks[i] = r.world.Spawn(Rock{int32(i / 10)})
				if i%11 == 0 {
					r.world.Add(rocks[i], sim.Position{X: float64(i % 1000 * 50), Y: float64(i / 1000 * 50)})
				} else {
					must(b, r.world.SetParent(rocks[i], rocks[i-i%11]))
				}
			}
			byWeight.Find(r.world, 0)
			r.step(31)
			run(b, r, rocks)
		})
	}
}

// The tick that hands the change over, and the commit with its fsync.
func BenchmarkSaveOneChange(b *testing.B) {
	amongRocks(b, func(b *testing.B, r *rig, rocks []sim.Entity) {
		for i := 0; b.Loop(); i++ {
			sim.Col[Rock](r.world).Mut(rocks[i*7919%len(rocks)]).Weight++
			r.next.Flush++
			r.step(1)
		}
	})
}

// Each asks about 90 entities in turn, spread over the whole world.

func BenchmarkChildren(b *testing.B) {
	amongRocks(b, func(b *testing.B, r *rig, rocks []sim.Entity) {
		for i := 0; b.Loop(); i++ {
			if len(r.world.Children(rocks[i%90*(len(rocks)/1000)*11])) != 10 {
				b.Fatal("wrong children")
			}
		}
	})
}

func BenchmarkIndex(b *testing.B) {
	amongRocks(b, func(b *testing.B, r *rig, rocks []sim.Entity) {
		for i := 0; b.Loop(); i++ {
			if len(byWeight.Find(r.world, int32(i%90*(len(rocks)/1000)))) != 10 {
				b.Fatal("wrong entities")
			}
		}
	})
}
