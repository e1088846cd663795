package client_test

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func TestPlayerComesBackToAllThatTheyHad(t *testing.T) {
	for name, fault := range map[string]func(r *relay){
		"cut":          (*relay).cut,
		"black hole":   (*relay).blackHole,
		"stall":        func(r *relay) { r.stall() },
		"command lost": func(r *relay) { r.dropUp.Store(true); time.AfterFunc(time.Second, r.cut) },
		"answer lost":  func(r *relay) { r.dropDown.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(t *testing.T, s *stage) {
				ann := s.join(client.Options{})
				must(t, ann.Input(Lever{7}))
				pass(time.Second)
				before := ann.View()

				fault(s.last())
				first, second := ann.begin(Add{1}), ann.begin(Add{10})
				wantAnswer(t, first, "")
				wantAnswer(t, second, "")
				pass(time.Second)

				ann.wantStates(client.Reconnecting, client.Connected)
				ann.wantEveryMessageOnce()
				wantEqual(t, "sum", ann.tally().Sum, 11)
				wantEqual(t, "lever", ann.tally().Lever, 7)
				if now := ann.View(); now.Self() != before.Self() || now.Epoch() <= before.Epoch() || now.RolledBack() {
					t.Errorf("she was %d in epoch %d, and is %d in epoch %d", before.Self(), before.Epoch(), now.Self(), now.Epoch())
				}
			})
		})
	}
}

func TestNothingIsMissedOrDoubledOnAConnectionThatKeepsBreaking(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann, random := s.join(client.Options{}), rand.New(rand.NewPCG(1, 0))
		var answers []<-chan error
		for range 150 {
			answers = append(answers, ann.begin(Add{1}))
			r := s.last()
			r.dropUp.Store(random.IntN(3) == 0)
			r.dropDown.Store(random.IntN(3) == 0)
			answers = append(answers, ann.begin(Add{1}))
			pass(time.Duration(random.IntN(80)) * time.Millisecond)
			r.cut()
			pass(time.Duration(random.IntN(400)) * time.Millisecond)
		}
		for _, answer := range answers {
			wantAnswer(t, answer, "")
		}
		pass(3 * time.Second)
		wantEqual(t, "sum", int(ann.tally().Sum), len(answers))
		ann.wantEveryMessageOnce()
	})
}

func TestViewStaysAndInputWaitsWhileTheClientIsAway(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		wantAnswer(t, ann.begin(Add{3}), "")
		s.unplug()
		must(t, ann.Input(Lever{9}))
		pass(10 * time.Second)
		ann.wantStates(client.Reconnecting)
		wantEqual(t, "sum in view", ann.tally().Sum, 3)

		s.refusing.Store(false)
		pass(3 * time.Second)
		wantEqual(t, "lever", ann.tally().Lever, 9)
	})
}

func TestCommandWhoseAnswerWentWithTheSeatIsLostAndNotRepeated(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.last().dropDown.Store(true)
		answer := ann.begin(Add{1})
		pass(time.Second)
		s.unplug()
		pass(time.Minute)
		s.refusing.Store(false)
		wantAnswer(t, answer, "lost")
		pass(time.Second)
		wantEqual(t, "sum", ann.tally().Sum, 1)
	})
}

func TestCommandForAWorldLeftBehindIsNotCarriedOutInTheNext(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.last().dropDown.Store(true)
		travel := ann.begin(Order{"travel"})
		pass(time.Second)
		s.unplug()
		add := ann.begin(Add{1})
		s.refusing.Store(false)
		wantAnswer(t, travel, "")
		wantAnswer(t, add, "left")
		pass(time.Second)
		wantEqual(t, "world", ann.View().World().Key, "far")
		wantEqual(t, "sum", ann.tally().Sum, 0)
	})
}

func TestClientPlaysOnWithANewBuildThatOnlyAddsTypes(t *testing.T) {
	type Hat struct{ Size int32 }
	type Bow struct{}
	type Cheer struct{}
	type Pedal struct{ Down bool }
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		must(t, ann.Input(Lever{4}))
		wantAnswer(t, ann.begin(Add{1}), "")
		self := ann.View().Self()
		s.stop()
		answer := ann.begin(Add{10})
		s.start(counter(sim.Component[Hat]("aHat", sim.Replicated), sim.Command[Bow]("aBow"), sim.Message[Cheer]("aCheer"), sim.Input[Pedal]("aPedal")))
		wantAnswer(t, answer, "")
		pass(time.Second)

		ann.wantStates(client.Reconnecting, client.Connected)
		if got, view := ann.tally(), ann.View(); got.Sum != 11 || got.Lever != 4 || view.Self() != self || view.RolledBack() {
			t.Errorf("she was %d, and is %d with %+v; rolled back: %v", self, view.Self(), got, view.RolledBack())
		}
	})
}

func TestClientIsToldToReloadByANewBuildThatChangesAType(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.stop()
		answer := ann.begin(Add{1})
		changed := counter()
		changed.Types[len(changed.Types)-1] = sim.Message[struct{ N string }]("count")
		changed.Worlds[0].Systems = nil
		s.start(changed)
		wantAnswer(t, answer, "reload")
		wantCode(t, ann.Err(), "reload")
		ann.wantStates(client.Reconnecting, client.Closed)
	})
}

func TestWelcomeThatNeverArrivedDoesNotPassForASessionToResume(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		var deafen atomic.Bool
		s.stop()
		s.options.Accounts.Authenticate = func(context.Context, string) (string, error) {
			s.last().dropDown.Store(deafen.Swap(false))
			return "ann", nil
		}
		s.start(counter())
		ann := s.join(client.Options{Token: "secret"})
		s.last().dropDown.Store(true)
		answer := ann.begin(Add{1})
		pass(time.Second)
		s.unplug()
		pass(time.Minute) // for the seat to go, and the session with it
		s.stop()
		deafen.Store(true)
		s.start(counter())
		pass(4 * time.Second)
		s.last().cut()
		wantAnswer(t, answer, "lost")
	})
}

func TestAnswerThatAShutdownCutOffComesAfterTheRestart(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.last().dropDown.Store(true)
		answer := ann.begin(Add{1})
		pass(time.Second)
		s.unplug()
		s.stop()
		s.start(counter())
		wantAnswer(t, answer, "")
	})
}
