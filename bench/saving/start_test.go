package saving

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func walkedQuarry(side int) sim.Game {
	g := quarry(true, sim.OnJoin(func(w *sim.World, player sim.Entity) {
		anywhere := func() float64 { return (10 + w.Rand().Float64()*float64(side-20)) * sectorSize }
		w.Add(player, sim.Position{X: anywhere(), Y: anywhere()}, motion.Speed{Max: 200})
	}))
	g.Types, g.Worlds[0].Systems = append(g.Types, motion.Types()), []sim.System{motion.Steer, motion.Move}
	return g
}

// fill writes a square map straight to the store, a strip of sectors at a time.
func fill(b *testing.B, folder string, side int) {
	r := newRig(b, walkedQuarry(side), folder)
	header := r.core.Header()
	header.Tick = 1
	for y := range side {
		save := tick.Save{Number: uint64(y + 1)}
		for x := range side {
			home := tick.Place{Sector: tick.Sector{X: int32(x), Y: int32(y)}, Placed: true}
			for i := range perSector {
				id := header.NextEntity
				header.NextEntity++
				if key := (tick.RowKey{Home: home, Block: id / tick.BlockSize}); i == 0 || id%tick.BlockSize == 0 {
					save.Rows = append(save.Rows, tick.Row{RowKey: key})
				}
				at := sim.Position{X: (float64(x) + rand.Float64()) * sectorSize, Y: (float64(y) + rand.Float64()) * sectorSize}
				row := &save.Rows[len(save.Rows)-1]
				row.Entities = append(row.Entities, tick.Entity{ID: id, Components: []any{&at, &Rock{int32(i)}}})
			}
		}
		save.Header = header
		must(b, r.saves.Commit(b.Context(), &save))
	}
	must(b, r.store.Close())
}

// A server process starts on a saved map, and 50 players arrive at scattered places and walk for 20 s. The times are
// from the launch until each of them has a first frame, and until each has their whole view.
func BenchmarkStartALargeWorld(b *testing.B) {
	for _, count := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			folder, side := b.TempDir(), int(math.Ceil(math.Sqrt(float64(count)/perSector)))
			fill(b, folder, side)
			for b.Loop() {
				playing, took, peak := startAndWalk(b, folder, side)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(playing.Milliseconds()), "ms-to-play")
				b.ReportMetric(float64(took.Milliseconds()), "ms-to-whole-views")
				b.ReportMetric(peak, "MB-peak")
			}
		})
	}
}

func startAndWalk(b *testing.B, folder string, side int) (playing, took time.Duration, peakMB float64) {
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	began := time.Now()
	server := serve(b, folder, "quarry", side)
	defer server.stop()

	var joining, arriving sync.WaitGroup
	players := make([]*client.Client, 50)
	for i := range players {
		joining.Add(1)
		arriving.Go(func() {
			c, err := client.Connect(ctx, walkedQuarry(side), server.url, client.Options{})
			joining.Done()
			for players[i] = c; err == nil && len(c.View().Entities()) <= 49*perSector; {
				_, err = c.Next(ctx)
			}
			if err != nil {
				b.Error(err)
			}
		})
	}
	joining.Wait()
	playing = time.Since(began)
	arriving.Wait()
	took = time.Since(began)
	if b.Failed() {
		b.FailNow()
	}
	for _, c := range players {
		defer c.Close()
		must(b, c.Input(motion.Steering(space.Heading(rand.Float64()*2*math.Pi))))
	}
	for view, until := players[0].View(), players[0].View().Tick()+20*30; view.Tick() < until; {
		var err error
		view, err = players[0].Next(ctx)
		must(b, err)
	}
	return playing, took, server.figure("status", "VmHWM") * 1024 / 1e6
}
