package integration_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

func TestCommandReturnsOnceItsEffectIsInView(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		before := ann.View()
		s.do(ann, Order{Verb: "add", N: 7})
		wantEqual(t, "the tally", tally(ann.View()), 7)
		wantEqual(t, "the tally in the view from before", tally(before), 0)
		wantError(t, ann.Command(t.Context(), Order{Verb: "fly"}), client.Error{Code: "rejected", Reason: "no such verb"})
	})
}

func TestMessagesComeInOrderEvenToAHandlerThatIsAddedLate(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, heard := s.join("ann", ""), newJournal()
		s.do(ann, Order{Verb: "say", Text: "one"})
		client.OnMessage(ann, func(from sim.Entity, said Said) { heard.note(said.Text, fmt.Sprint(from == ann.View().Self())) })
		s.do(ann, Order{Verb: "say", Text: "two"})
		wantEqual(t, "what was heard, and whether from ann", heard.String(), "one true\ntwo true\n")
	})
}

func TestHandlerForATypeThatIsNoMessagePanicsWithTheFix(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		defer func() { wantText(t, fmt.Sprint(recover()), "not a declared message", "sim.Message") }()
		client.OnMessage(s.join("ann", ""), func(sim.Entity, Order) {})
	})
}

func TestClientRefusesWhatTheServerWouldAndPlaysOn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		wantText(t, fmt.Sprint(ann.Command(t.Context(), Throw{Power: 11})), "throw", "power")
		wantText(t, fmt.Sprint(ann.Command(t.Context(), Said{})), "Said is not a command")
		wantText(t, fmt.Sprint(ann.Input(Order{})), "Order is not an input")
		must(t, ann.Command(t.Context(), Throw{Power: 10}))
		wantEqual(t, "refusals by the server", s.log.count("refused"), 0)
	})
}

func TestClientBuiltWithOtherTypesIsToldWhich(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		type oldGuest struct{ Name bool }
		old := sim.Game{Name: "yard", Types: []sim.Type{sim.Component[oldGuest]("guest", sim.Replicated)}, Worlds: []sim.Kind{{Name: "yard"}}}
		_, err := s.connect(old, nil)
		wantText(t, fmt.Sprint(err), `"guest"`, "update the client")
	})
}

func TestCloseQuitsAndFailsWhatIsWaiting(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		wantText(t, string(ann.Player()), "guest:")
		time.AfterFunc(time.Millisecond, ann.Close)
		waiting := ann.Command(t.Context(), Throw{})
		_, next := ann.Next(t.Context())
		for _, err := range []error{waiting, next, ann.Input(motion.Steering{}), ending(t, ann)} {
			wantEqual(t, "the error", err, client.ErrClosed)
		}
		s.diary.await(t, "leave ann quit")
		wantEqual(t, "commands carried out before leaving", s.diary.count("thrown"), 1)
	})
}

func TestClientStopsWaitingWhenItsContextEnds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		s.stick(ann)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, connecting := client.Connect(ctx, s.rules, s.url, client.Options{HTTPClient: s.http})
		_, next := ann.Next(ctx)
		for _, err := range []error{connecting, next, ann.Command(ctx, Throw{})} {
			wantEqual(t, fmt.Sprint(err, " is the context's"), errors.Is(err, context.DeadlineExceeded), true)
		}
	})
}

// severable is a connection that can lose everything in both directions, without either end being told.
type severable struct {
	net.Conn
	severed *atomic.Bool
	closed  chan struct{}
}

func (c severable) Read(p []byte) (int, error) {
	if c.severed.Load() {
		<-c.closed
	}
	return c.Conn.Read(p)
}

func (c severable) Write(p []byte) (int, error) {
	if c.severed.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c severable) Close() error {
	close(c.closed)
	return c.Conn.Close()
}

func TestClientGivesUpOnAServerThatHasVanished(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		var severed atomic.Bool
		transport := s.http.Transport.(*http.Transport)
		dial := transport.DialContext
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			return severable{conn, &severed, make(chan struct{})}, err
		}
		ann := s.join("ann", "")
		wantFullRate(t, ann, 35)
		severed.Store(true)
		wantText(t, ending(t, ann).Error(), "nothing came from the server for 5s")
	})
}
