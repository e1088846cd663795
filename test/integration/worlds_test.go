package integration_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func TestPlayersMeetOnlyThoseRoutedToTheSameWorld(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		s.join("ann", "north")
		bob, cat := s.join("bob", "south"), s.join("cat", "north")
		wantEqual(t, "in the south", names(bob.View()), "bob")
		wantEqual(t, "in the north", names(cat.View()), "ann cat")
		wantEqual(t, "cat's world", cat.View().World(), sim.WorldID{Kind: "yard", Key: "north"})
		wantEqual(t, "worlds made", s.diary.count("start"), 2)
	})
}

func TestWithoutRouteEveryoneIsInTheFirstKindsWorldZero(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.options.Route = nil
		wantEqual(t, "the world", s.join("ann", "north").View().World().String(), "yard/0")
	})
}

func TestEmptyWorldLingersAndThenCloses(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.rules.Worlds[0].Linger = 3 * time.Second
		ann := s.join("ann", "")
		wantFullRate(t, ann, 5)
		ann.Close()
		time.Sleep(2900 * time.Millisecond)
		s.join("bob", "").Close()
		wantEqual(t, "worlds made while it lingered", s.diary.count("start"), 1)
		time.Sleep(3500 * time.Millisecond)
		wantEqual(t, "the tick that a later player sees", s.join("cat", "").View().Tick(), 1)
	})
}

func TestFullWorldRefusesUntilSomeoneLeaves(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		booth := map[string]string{"kind": "booth"}
		first, err := s.connect(s.rules, booth)
		must(t, err)
		wantEqual(t, "ticks in a second at this kind's rate", ticksIn(first, time.Second), 10)
		_, err = s.connect(s.rules, booth)
		wantError(t, err, client.Error{Code: "full", Reason: "full", Retry: true})
		first.Close()
		pass(time.Second)
		_, err = s.connect(s.rules, booth)
		must(t, err)
	})
}

func TestOnAdmitKeepsAPlayerOutWithItsReason(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		_, err := s.tryJoin("banned", "")
		wantError(t, err, client.Error{Code: "denied", Reason: "not you"})
		wantEqual(t, "in the world", names(s.join("ann", "").View()), "ann")
	})
}

func TestKickedPlayerGetsTheirResultAndTheReason(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", ""), s.join("bob", "")
		s.do(bob, Order{Verb: "kick", Text: "out you go"})
		wantError(t, ending(t, bob), client.Error{Code: "kicked", Reason: "out you go"})
		s.do(ann, Order{Verb: "add"})
		wantEqual(t, "left in the world", names(ann.View()), "ann")
		s.diary.await(t, "leave bob kicked")
	})
}

func TestClosedWorldTellsEveryoneAndIsMadeAnew(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", ""), s.join("bob", "")
		s.do(ann, Order{Verb: "close", Text: "match over"})
		wantError(t, ending(t, bob), client.Error{Code: "closed", Reason: "match over"})
		wantEqual(t, "in the next world", names(s.join("cat", "").View()), "cat")
		wantEqual(t, "worlds made", s.diary.count("start"), 2)
	})
}

func TestPlayerRoutedDuringAWorldsLastTickLandsInItsNextRun(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.rules.Worlds[0].Handlers = append(s.rules.Worlds[0].Handlers, sim.OnLeave(func(*sim.World, sim.Entity, sim.LeaveReason) {
			time.Sleep(time.Second)
		}))
		ann := s.join("ann", "")
		go func() { _ = ann.Command(t.Context(), Order{Verb: "close"}) }()
		s.diary.await(t, "leave ann closed")
		bob := s.join("bob", "")
		wantEqual(t, "in the world", names(bob.View()), "bob")
		wantEqual(t, "worlds made", s.diary.count("start"), 2)
		s.do(bob, Order{Verb: "add"})
		bob.Close()
		pass(2 * time.Second)
	})
}

func TestPlayerWhoComesAsAnEmptyWorldClosesGetsIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.rules.Worlds[0].Linger = 100 * time.Millisecond
		const visits = 40
		for i := range visits { // the pauses straddle the moment of closing
			c := s.join(fmt.Sprint("visitor", i), "")
			c.Close()
			time.Sleep(time.Duration(i) * 12500 * time.Microsecond)
		}
		if made := s.diary.count("start"); made == 1 || made == visits {
			t.Errorf("%d visits made %d worlds, want some to find one open and some not", visits, made)
		}
	})
}
