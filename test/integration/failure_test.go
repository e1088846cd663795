package integration_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
)

var (
	rolledBack     = client.Error{Code: "rolledBack"}
	neutralRefusal = client.Error{Code: "rejected", Reason: "the server could not do that"}
)

// failThrice makes a player's world fail three times, on the fake clock.
func failThrice(t *testing.T, c *client.Client) {
	t.Helper()
	for range 3 {
		wantError(t, c.Command(t.Context(), Order{Verb: "exit"}), rolledBack)
		pass(time.Second)
	}
}

func TestPanicCostsOnlyItsCommandAndIsLogged(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "0"), s.join("bob", "0")
		s.do(bob, Order{Verb: "add", N: 5})
		for range 5 {
			wantError(t, ann.Command(t.Context(), Order{Verb: "panic", Text: "boom"}), neutralRefusal)
		}
		s.log.await(t, "game code panicked", "world=yard/0", "player="+string(ann.Player()), "OnCommand[integration_test.Order]", "panic=boom", "(*yard).obey")
		s.do(bob, Order{Verb: "add", N: 1})
		wantEqual(t, "the other's tally", tally(bob.View()), 6)
		wantEqual(t, "the other's epoch", bob.View().Epoch(), 1)
	})
}

func TestOneFaultInTheLogDoesNotHideAnother(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		for key, verb := range map[string]string{"a": "panic", "b": "panic", "c": "divide"} {
			wantError(t, s.join("ann", key).Command(t.Context(), Order{Verb: verb, Text: "boom"}), neutralRefusal)
		}
		synctest.Wait()
		wantEqual(t, "lines for the fault that came twice", s.log.count("game code panicked", "boom"), 1)
		wantEqual(t, "lines for the other", s.log.count("game code panicked", "divide by zero"), 1)
	})
}

func TestWorldThatKeepsFailingIsStoppedForAWhile(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, stopped := s.join("ann", ""), client.Error{Code: "crashed", Reason: "keeps failing"}
		failThrice(t, ann)
		wantError(t, ending(t, ann), stopped)
		_, err := s.tryJoin("ann", "")
		wantError(t, err, stopped)
		time.Sleep(5*time.Minute + time.Second)
		s.join("ann", "")
	})
}

func TestStuckTickIsLoggedWithItsStackAndFencedOff(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "stuck"), s.join("bob", "other")
		s.stick(ann)
		wantFullRate(t, bob, 4)
		must(t, ann.Err())
		wantFullRate(t, bob, 2)
		wantEqual(t, "rolled back", ann.View().RolledBack(), true)
		s.log.await(t, "world failed", "world=yard/stuck", "stuck for 5s", "(*yard).obey")

		cat := s.join("cat", "stuck")
		s.unstick <- struct{}{}
		wantFullRate(t, cat, 1)
		wantEqual(t, "in the world after the old tick ended", names(cat.View()), "ann cat")
	})
}

func TestWorldThatStopsTakingItsInboxRefusesItsOwnPlayersAlone(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "0"), s.join("bob", "other")
		dan := s.joinRaw("dan")
		s.stick(ann)
		const sent, queued = 280, 256
		results := make(chan error, sent)
		for range sent {
			must(t, ann.Input(motion.Steering{X: 1}))
			go func() { results <- ann.Command(t.Context(), Order{Verb: "add", N: 1}) }()
			synctest.Wait()
		}
		for number := range uint64(queued + 1) { // more than the Go client would send at once
			dan.throw(number+1, 1)
		}
		dan.awaitUpdate("busy")
		must(t, ann.Input(motion.Steering{Y: 1}))
		wantFullRate(t, bob, 2)
		s.do(s.join("cat", "third"), Order{Verb: "add"})

		s.unstick <- struct{}{}
		for range sent {
			must(t, <-results)
		}
		wantEqual(t, "commands carried out", tally(ann.View()), sent)
		time.Sleep(time.Second)
		if step := stride(ann, ann.View().Self()); step.X != 0 || step.Y <= 0 {
			t.Errorf("moves by %v, want the last input, though it found no room at first", step)
		}
	})
}
