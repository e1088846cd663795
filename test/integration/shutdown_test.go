package integration_test

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var shutDown = client.Error{Code: "shutdown", Reason: "shutting down", Retry: true}

func TestShutdownTellsPlayersAndTheGameWhy(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		s.rules.Worlds[1].Unsaved = true
		ann := s.join("ann", "north")
		bob, err := s.connect(s.rules, map[string]string{"kind": "booth", "name": "bob"})
		must(t, err)
		must(t, s.shutdown())
		wantError(t, ending(t, ann), shutDown)
		wantError(t, ending(t, bob), shutDown)
		wantEqual(t, "who left, as only an Unsaved world's players do", fmt.Sprint(s.diary.find("leave")), "[leave bob stopped\n]")
		wantEqual(t, "errors logged", s.log.count("level=ERROR"), 0)
		if _, err := s.tryJoin("cat", ""); err == nil {
			t.Error("a player joined afterwards")
		}
	})
}

func TestShutdownTellsThoseWhoAreStillJoining(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stage) {
		s.troubleRoute(func(ctx context.Context) (sim.WorldID, error) {
			<-ctx.Done()
			return sim.WorldID{}, ctx.Err()
		})
		mute, routed := s.dial(), s.dial()
		routed.hello("odd")
		synctest.Wait()
		go func() { _ = s.shutdown() }()
		mute.wantGoodbye(shutDown)
		routed.wantGoodbye(shutDown)
	})
}

func TestShutdownLeavesAStuckWorldBehindWhenTheWatchdogGivesItUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "stuck"), s.join("bob", "other")
		s.stick(ann)
		began := time.Now()
		wantText(t, fmt.Sprintln(s.shutdown()), "could not be saved", "save: yard/stuck\n")
		wantEqual(t, "the shutdown's length", time.Since(began).Truncate(time.Second), 5*time.Second)
		wantError(t, ending(t, ann), shutDown)
		wantError(t, ending(t, bob), shutDown)
		s.log.await(t, "world=yard/stuck", "stuck for 5s")
	})
}

// One processor starts a held-up world every 2 ms, so the last of these waits 3 s for its turn.
func TestShutdownSavesWorldsThatWaitLongForAWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	onFakeClock(t, func(t *testing.T, s *stage) {
		var busy atomic.Bool
		kind := &s.rules.Worlds[0]
		kind.Persistent = true
		kind.Handlers = append(kind.Handlers, sim.OnPost(func(*sim.World, sim.Entity, Rang) {}))
		kind.Systems = append(kind.Systems, func(*sim.World) {
			if busy.Load() {
				time.Sleep(100 * time.Millisecond)
			}
		})
		s.start()
		for key := range 1500 {
			must(t, s.server.Post(t.Context(), sim.WorldID{Kind: "yard", Key: fmt.Sprint(key)}, Rang{}))
		}
		pass(2 * time.Second)
		busy.Store(true)
		if err := s.shutdown(); err != nil {
			t.Errorf("%.200s", err)
		}
	})
}

func TestShutdownWaitsForASlowTick(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		_ = ann.Command(ended(t), Order{Verb: "nap", N: 4000})
		pass(time.Second)
		must(t, s.shutdown())
	})
}
