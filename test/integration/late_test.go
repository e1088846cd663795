package integration_test

import (
	"testing"
	"time"
)

func TestWorldCatchesUpAfterAShortHitch(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		go func() { _ = ann.Command(t.Context(), Order{Verb: "nap", N: 90}) }()
		wantFullRate(t, ann, 1)
		wantEqual(t, "lines about lateness", s.log.count("world is late"), 0)
		s.log.await(t, "game code is slow", "obey", "took=90ms", "world=yard/0")
	})
}

func TestWorldGivesUpTheTimeOfALongHitchAndSaysSo(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		go func() { _ = ann.Command(t.Context(), Order{Verb: "nap", N: 1000}) }()
		if got := ticksIn(ann, 2*time.Second); got < 32 || got > 34 {
			t.Errorf("saw %d ticks in two seconds of which one was lost, want 30 and a few", got)
		}
		s.log.await(t, "world is late", "world=yard/0", "lost=900ms")
	})
}

func TestSlowSystemSlowsItsOwnWorldAndIsNamedNowAndThen(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		slow, other := s.join("ann", "slow"), s.join("bob", "other")
		s.do(slow, Order{Verb: "dawdle", N: 100})
		wantEqual(t, "ticks in five seconds", ticksIn(slow, 5*time.Second), 50)
		wantFullRate(t, other, 10)
		wantEqual(t, "lines about the system", s.log.count("game code is slow", "name=integration_test.chores", "took=100ms"), 2)
		wantEqual(t, "that count the rest", s.log.count("game code is slow", "repeats=99"), 1)
		wantEqual(t, "lines about the other world", s.log.count("yard/other"), 0)
	})
}
