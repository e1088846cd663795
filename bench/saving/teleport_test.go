package saving

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func fillSector(w *sim.World, s sim.Sector, first bool) {
	for i := 0; first && i < perSector; i++ {
		w.Spawn(sim.Position{X: s.Min.X + w.Rand().Float64()*sectorSize, Y: s.Min.Y + w.Rand().Float64()*sectorSize}, Rock{int32(i)})
	}
}

// A player goes round four places whose sectors are all asleep when they arrive: the 49 in view, and the 32 round those.
// Each stay lasts until the last place has fallen asleep. The figures are medians over the teleports, of Step alone.
func BenchmarkTeleportIntoColdSectors(b *testing.B) {
	const stay = 7 * 30
	r := newRig(b, quarry(true, sim.OnSector(fillSector)), b.TempDir())
	r.next.Joins = []tick.Join{{Seat: 1, Player: "ann"}}
	r.step(1)
	player, trips := r.world.PlayerEntity("ann"), 0
	teleport := func() space.Vec {
		trips++
		to := space.Vec{X: float64(trips%4*100*sectorSize + sectorSize/2), Y: sectorSize / 2}
		r.world.Teleport(player, to)
		return to
	}
	for range 4 {
		teleport()
		r.step(stay)
	}

	var worst, arriving, leaving, first, last []float64
	for b.Loop() {
		to := teleport()
		var longest time.Duration
		var allocated [2]uint64 // before and after the new place is awake
		var before, after runtime.MemStats
		firstSeen, allSeen, settled := 0, 0, 0
		for i := 1; i <= stay; i++ {
			runtime.ReadMemStats(&before)
			began := time.Now()
			out := r.core.Step(r.next)
			longest = max(longest, time.Since(began))
			runtime.ReadMemStats(&after)
			allocated[settled] += after.TotalAlloc - before.TotalAlloc
			r.serve(out)
			corner := func(sectors float64) bool {
				return !r.world.Unloaded(to.Add(space.Vec{X: sectors * sectorSize, Y: sectors * sectorSize}))
			}
			if firstSeen == 0 && corner(0) {
				firstSeen = i
			}
			if allSeen == 0 && corner(3) {
				allSeen = i
			}
			if corner(4) {
				settled = 1
			}
		}
		worst, first, last = append(worst, float64(longest.Microseconds())), append(first, float64(firstSeen)), append(last, float64(allSeen))
		arriving, leaving = append(arriving, float64(allocated[0])/1000), append(leaving, float64(allocated[1])/1000)
	}
	median := func(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(worst), "µs-worst-tick")
	b.ReportMetric(median(arriving), "KB-arriving")
	b.ReportMetric(median(leaving), "KB-afterwards")
	b.ReportMetric(median(first), "ticks-to-nearest")
	b.ReportMetric(median(last), "ticks-to-49")
}
