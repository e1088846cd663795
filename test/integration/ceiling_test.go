package integration_test

import (
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var ceilings = flag.Bool("ceilings", false, "also fill a server with connections and with worlds, which takes 6 GiB")

// atCeiling tells a story over pipes, so that the system's limit on open files has no part in it.
func atCeiling(t *testing.T, tell story) {
	if !*ceilings {
		t.Skip("it takes -ceilings")
	}
	onFakeClock(t, tell)
}

func logMemory(t *testing.T, when string) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	t.Logf("%s: %d MiB of heap and stacks, %d goroutines", when, (stats.HeapAlloc+stats.StackInuse)>>20, runtime.NumGoroutine())
}

func TestCeilingOfConnections(t *testing.T) {
	atCeiling(t, func(t *testing.T, s *stage) {
		ann, last := s.join("ann", ""), s.dial()
		for range 50_000 - 2 {
			s.dial()
		}
		logMemory(t, "full")
		for range 10_000 {
			wantEqual(t, "the status of one more", s.refusedDial(), http.StatusServiceUnavailable)
		}
		logMemory(t, "after the refusals")
		_, why := s.ask(http.MethodGet, "/readyz", "", "")
		wantText(t, why, "its most connections, 50000")
		s.do(ann, Order{Verb: "add", N: 1})
		last.drop()
		time.Sleep(time.Second)
		s.join("bob", "")
	})
}

func TestCeilingOfWorlds(t *testing.T) {
	atCeiling(t, func(t *testing.T, s *stage) {
		s.rules.Worlds = append(s.rules.Worlds, sim.Kind{Name: "tent", TickRate: 1, Linger: 3 * time.Second, Handlers: []sim.Handler{
			sim.OnPost(func(w *sim.World, _ sim.Entity, _ Rang) { w.Spawn(Guest{}) }),
		}})
		ann := s.join("ann", "")
		open := func(n int) error {
			return s.server.Post(t.Context(), sim.WorldID{Kind: "tent", Key: fmt.Sprint(n)}, Rang{})
		}
		for n := range 50_000 - 1 {
			must(t, open(n))
		}
		time.Sleep(2 * time.Second)
		logMemory(t, "full")
		for n := range 100_000 {
			wantText(t, fmt.Sprint(open(50_000+n)), "its most worlds, 50000")
		}
		logMemory(t, "after the refusals")
		_, err := s.tryJoin("bob", "another")
		wantError(t, err, client.Error{Code: "busy", Reason: "its most worlds", Retry: true})
		s.do(ann, Order{Verb: "add", N: 1})
		time.Sleep(10 * time.Second)
		logMemory(t, "after they have closed")
		s.join("bob", "another")
	})
}
