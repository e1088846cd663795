package client_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

func TestPausesDoubleUpToTwoSecondsWithJitterAndStartAgainAfterSuccess(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.join(client.Options{})
		for range 2 {
			last, most, distinct := time.Now(), 100*time.Millisecond, map[time.Duration]bool{}
			s.unplug()
			pass(25 * time.Second)
			for _, dial := range s.takeDials() {
				pause := dial.Sub(last)
				if pause < most/2 || pause > most {
					t.Fatalf("it paused for %v, want %v to %v", pause, most/2, most)
				}
				last, most, distinct[pause] = dial, min(2*most, 2*time.Second), true
			}
			if len(distinct) < 12 {
				t.Errorf("only %d pauses differed", len(distinct))
			}
			s.refusing.Store(false)
			pass(8 * time.Second)
			s.takeDials()
		}
	})
}

func TestFiveSecondsOfSilenceIsADeadConnectionAndFourIsNot(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		pass(time.Minute)
		resume := s.last().stall()
		pass(4 * time.Second)
		resume()
		pass(7 * time.Second)

		s.last().blackHole()
		s.refusing.Store(true)
		pass(4900 * time.Millisecond)
		ann.wantStates()
		pass(200 * time.Millisecond)
		ann.wantStates(client.Reconnecting)
	})
}

func TestDialThatHangsIsGivenUpForAnother(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.hanging.Store(true)
		s.last().cut()
		pass(time.Second)
		s.hanging.Store(false)
		pass(5 * time.Second)
		ann.wantStates(client.Reconnecting, client.Connected)
	})
}

func TestClientGivesUpWhenItsPatienceEnds(t *testing.T) {
	for patience, lasts := range map[time.Duration]time.Duration{0: 2 * time.Minute, 7 * time.Second: 7 * time.Second} {
		onStage(t, func(t *testing.T, s *stage) {
			ann := s.join(client.Options{Patience: patience})
			s.last().cut() // an earlier outage uses none of it
			pass(3 * time.Second)
			s.unplug()
			answer := ann.begin(Add{1})
			pass(lasts - time.Millisecond)
			wantEqual(t, "state", ann.State(), client.Reconnecting)
			pass(time.Millisecond)
			ann.wantStates(client.Reconnecting, client.Connected, client.Reconnecting, client.Closed)
			if err := <-answer; !errors.Is(err, ann.Err()) || !strings.Contains(fmt.Sprint(err), "connection refused") {
				t.Errorf("the command got %v", err)
			}
		})
	}
}

func TestClientWithNoPatienceEndsWithItsConnection(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{Patience: -1})
		s.stop()
		ann.wantStates(client.Closed)
		wantCode(t, ann.Err(), "shutdown")
	})
}

func TestGoodbyeWithoutRetryEndsTheClient(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		wantAnswer(t, ann.begin(Order{"dance"}), "rejected")
		ann.begin(Order{"kick"})
		pass(5 * time.Second)
		ann.wantStates(client.Closed)
		wantCode(t, ann.Err(), "kicked")
		wantEqual(t, "dials", len(s.takeDials()), 0)
	})
}

func TestFirstConnectIsNotRetriedAndCloseFreesTheSeatAtOnce(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		_, err := s.tryJoin(client.Options{})
		wantCode(t, err, "full")
		wantEqual(t, "dials", len(s.takeDials()), 1)

		ann.Close()
		pass(time.Second)
		s.join(client.Options{})
		ann.wantStates(client.Closed)
		wantEqual(t, "error", ann.Input(Lever{}), client.ErrClosed)
	})
}

func TestCloseEndsAClientThatIsAwayOrStalled(t *testing.T) {
	for _, fault := range []func(s *stage){(*stage).unplug, func(s *stage) { s.last().stall() }} {
		onStage(t, func(t *testing.T, s *stage) {
			ann := s.join(client.Options{})
			fault(s)
			pass(time.Second)
			answer, began := ann.begin(Add{1}), time.Now()
			ann.Close()
			if err := <-answer; !errors.Is(err, client.ErrClosed) || time.Since(began) > time.Second {
				t.Errorf("got %v after %v", err, time.Since(began))
			}
			s.takeDials()
			pass(10 * time.Second)
			wantEqual(t, "dials", len(s.takeDials()), 0)
		})
	}
}
