//go:build unix

package players

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/client"
)

const towns, townsfolk, journeysEach = 4, 10, 25

// BenchmarkTravel times 1,000 journeys between persistent worlds, to the first frame of the new one.
func BenchmarkTravel(b *testing.B) {
	clients := newServer(b).fill("town", towns, townsfolk, client.Options{})
	var fromTick, fromCommand []time.Duration
	for b.Loop() {
		times := make([][journeysEach][2]time.Duration, len(clients))
		group, ctx := errgroup.WithContext(b.Context())
		for i, c := range clients {
			group.Go(func() (err error) {
				for j := 0; j < journeysEach && err == nil; j++ {
					time.Sleep(rand.N(400 * time.Millisecond))
					times[i][j][0], times[i][j][1], err = journey(ctx, c)
				}
				return err
			})
		}
		must(b, group.Wait())
		for _, own := range times {
			for _, pair := range own {
				fromTick, fromCommand = append(fromTick, pair[0]), append(fromCommand, pair[1])
			}
		}
	}
	for name, times := range map[string][]time.Duration{"tick": fromTick, "command": fromCommand} {
		slices.Sort(times)
		b.ReportMetric(millis(times[len(times)/2]), name+"-p50-ms")
		b.ReportMetric(millis(times[len(times)*99/100]), name+"-p99-ms")
	}
	b.ReportMetric(0, "ns/op")
}

func journey(ctx context.Context, c *client.Client) (fromTick, fromCommand time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	origin := c.View().World()
	here, err := strconv.Atoi(origin.Key)
	if err != nil {
		return 0, 0, err
	}
	sent := time.Now()
	err = c.Command(ctx, Go{int32(here+1+rand.N(towns-1)) % towns})
	view := c.View()
	for err == nil && view.World() == origin {
		view, err = c.Next(ctx)
	}
	if err != nil {
		return 0, 0, err
	}
	departure, _ := client.Get[Departure](view, view.Self())
	return time.Since(time.UnixMicro(departure.Micros)), time.Since(sent), nil
}
