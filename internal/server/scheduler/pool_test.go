package scheduler

import (
	"cmp"
	"errors"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/sim"
)

// poolOfOne has one worker, as on one processor.
func poolOfOne() *Pool {
	c := NewPool(nil)
	c.size = 1
	return c
}

// runBusyWorld runs a world with a player in it until the test ends.
func runBusyWorld(t testing.TB, c *Pool, system sim.System, apply func(*tick.Out)) (*Runner, chan error) {
	kind := sim.Kind{Name: "busy", TickRate: int(time.Second / period), Unsaved: true, Systems: []sim.System{system}}
	rules, err := game.Compile(sim.Game{Name: "busy", Worlds: []sim.Kind{kind}})
	if err != nil {
		t.Fatal(err)
	}
	log, f := logging.New(slog.New(slog.DiscardHandler)), publisher{apply, make(chan error, 1)}
	r := NewRunner(c, rules.Kinds[0], "busy/0", log)
	t.Cleanup(func() {
		r.Abandon(errors.New("the test is over"))
		log.Close(t.Context())
	})
	join(r.Inbox, 1)
	r.Start(rules, world.Config{Kind: rules.Kinds[0]}, f)
	return r, f.ended
}

func TestWorldKeepsItsBeatWhateverTheOthersDoToTheWorkers(t *testing.T) {
	const troubled = 3
	for name, trouble := range map[string]func(over <-chan struct{}){
		"stuck":  func(over <-chan struct{}) { <-over },
		"slow":   func(<-chan struct{}) { time.Sleep(period / 2) },
		"panic":  func(<-chan struct{}) { panic("boom") },
		"Goexit": func(<-chan struct{}) { runtime.Goexit() },
	} {
		for _, where := range []string{"tick", "publisher"} {
			t.Run(name+" "+where, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c, began := poolOfOne(), time.Now()
					at := func(place string, number uint64) {
						if place == where && number >= 3 && t.Context().Err() == nil {
							trouble(t.Context().Done())
						}
					}
					for range troubled {
						runBusyWorld(t, c, func(w *sim.World) { at("tick", w.Tick()) }, func(out *tick.Out) { at("publisher", out.Tick) })
					}
					var ticks atomic.Uint64
					runBusyWorld(t, c, func(*sim.World) {}, func(out *tick.Out) {
						if late := time.Since(began) - time.Duration(ticks.Add(1)-1)*period; late < 0 || late > troubled*replaceTime {
							t.Errorf("tick %d was followed %v late", out.Tick, late)
						}
					})
					time.Sleep(10*period - 1)
					if ticks.Load() != 10 {
						t.Errorf("%d ticks, want 10", ticks.Load())
					}
				})
			})
		}
	}
}

func TestWorldsThatAreDueTogetherShareAWorkerAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var order []int
		c, workers := poolOfOne(), map[string]bool{}
		for i := range 20 {
			runBusyWorld(t, c, func(w *sim.World) {
				mu.Lock()
				defer mu.Unlock()
				if w.Tick() == 5 {
					order, workers[goroutineHeading()] = append(order, i), true
				}
			}, func(*tick.Out) {})
		}
		time.Sleep(5 * period)
		mu.Lock()
		defer mu.Unlock()
		if len(order) != 20 || !slices.IsSorted(order) || len(workers) != 1 {
			t.Errorf("%d goroutines ticked the worlds in the order %v", len(workers), order)
		}
	})
}

func TestWorldAbandonedBeforeItsStartEndsWithNoTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		why, f := errors.New("too late"), publisher{func(*tick.Out) { t.Error("it ticked") }, make(chan error)}
		r := NewRunner(NewPool(nil), &rules.Kind{TickRate: 10}, "late/0", nil)
		r.Inbox.Stop()
		r.Abandon(why)
		synctest.Wait()
		r.Start(nil, world.Config{}, f)
		if err := <-f.ended; !errors.Is(err, why) {
			t.Errorf("it ended with %v", err)
		}
	})
}

func TestRunQueueGivesTurnsInTheOrderThatSortingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var a runQueue
	var plain []turn
	for step := range uint64(5000) {
		if len(plain) == 0 || random.IntN(100) < 60-int(step/200) {
			v := turn{at: time.Duration(random.IntN(20)), number: random.Uint64()}
			a.push(v)
			plain = append(plain, v)
			continue
		}
		slices.SortFunc(plain, func(a, b turn) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.number, b.number)) })
		if got := a.pop(); got != plain[0] {
			t.Fatalf("step %d gave %v, want %v", step, got, plain[0])
		}
		plain = plain[1:]
	}
}

func TestFaultsSiteIsTheSameHoweverItsWorkerWasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sites := map[string]bool{}
		for _, at := range []uint64{1, 2} { // the first tick is at once, and the second by the timer
			_, ended := runBusyWorld(t, poolOfOne(), func(w *sim.World) {
				if w.Tick() == at {
					runtime.Goexit()
				}
			}, func(*tick.Out) {})
			failure, _ := errors.AsType[*Failure](<-ended)
			sites[failure.Site()] = true
		}
		if len(sites) != 1 || sites[""] {
			t.Errorf("the sites are %v", sites)
		}
	})
}
