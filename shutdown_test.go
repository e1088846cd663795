package orrery_test

import (
	"context"
	"fmt"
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

func TestShutdownLeavesAStuckWorldBehindAfterTwoSeconds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "stuck"), s.join("bob", "other")
		s.stick(ann)
		began := time.Now()
		wantText(t, fmt.Sprintln(s.shutdown()), "could not be saved", "save: yard/stuck\n")
		wantEqual(t, "the shutdown's length", time.Since(began), 2*time.Second)
		wantError(t, ending(t, ann), shutDown)
		wantError(t, ending(t, bob), shutDown)
		s.log.await(t, "world=yard/stuck", "did not end in time")
	})
}
