package node

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// onFakeClock gives a story node 1 of a cluster. Nothing exchanges its orders unless the story does.
func onFakeClock(t *testing.T, story func(t *testing.T, m *member)) {
	synctest.Test(t, func(t *testing.T) {
		m := &member{node: &Node{life: t.Context(), log: logging.New(slog.New(slog.DiscardHandler))}}
		defer m.node.log.Close(t.Context())
		m.term = &term{id: 1, ctx: t.Context(), roster: cluster.NewRoster(1, time.Now()), claims: cluster.NewClaims(1)}
		story(t, m)
	})
}

func TestWaitForASeatEndsWithItsContextAndALateAnswerIsNotUsed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, m *member) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := m.withSeat(ctx, "ann", func() { t.Error("the seat was used") }); err == nil {
			t.Error("there was no error")
		}
		m.term.claims.Batch()
		m.term.claims.Settle([]store.Outcome{{Node: 1}}, nil, func() {})
	})
}

func TestLoginWaitsTenSecondsForASilentNode(t *testing.T) {
	for silence, want := range map[time.Duration]wire.Code{9800 * time.Millisecond: wire.Moved, time.Hour: wire.Busy} {
		onFakeClock(t, func(t *testing.T, m *member) {
			ctx, cancel := context.WithTimeout(t.Context(), players.PatienceTime)
			defer cancel()
			began, told := time.Now(), make(chan *wire.Goodbye, 1)
			go func() { told <- m.seatHere(ctx, "ann", nil) }()
			for len(told) == 0 && pause(t.Context(), 10*time.Millisecond) {
				m.node.locked(func() {
					if time.Since(began) >= silence {
						m.term.roster.Renewed(time.Now(), time.Now(), []store.Node{{ID: 2, URL: "http://other", Beat: 1}})
					}
					m.term.claims.Batch()
					m.term.claims.Settle([]store.Outcome{{Node: 2}}, nil, func() {})
				})
			}
			if got := (<-told).Code; got != want || time.Since(began).Round(time.Second) != 10*time.Second {
				t.Errorf("got %s after %v, want %s", got, time.Since(began), want)
			}
		})
	}
}

func TestPartyWaitsTwoSecondsToHearOfRoom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, m *member) {
		began, answer := time.Now(), make(chan string)
		m.Enquire(tick.WorldID{Kind: "booth", Key: "0"}, 1, func(refusal string) { answer <- refusal })
		if refusal := <-answer; refusal != "" || time.Since(began) != 2*time.Second {
			t.Errorf("got %q after %v", refusal, time.Since(began))
		}
	})
}

func TestWelcomeHasAtMostSixteenAddresses(t *testing.T) {
	for size, want := range map[int]int{15: 15, 16: 16, 500: 16} {
		onFakeClock(t, func(t *testing.T, m *member) {
			var nodes []store.Node
			for i := range size {
				nodes = append(nodes, store.Node{ID: store.NodeID(i + 1), URL: fmt.Sprint("http://node", i), Beat: 1})
			}
			m.term.roster.Renewed(time.Now(), time.Now(), nodes)
			if len(m.addresses()) != want {
				t.Errorf("%d nodes give %d addresses", size, len(m.addresses()))
			}
		})
	}
}

// slowRegistry takes 25 s for every exchange.
type slowRegistry struct{ store.Registry }

func (slowRegistry) Exchange(ctx context.Context, _ store.NodeID, _ store.Batch) ([]store.Outcome, []store.Mail, error) {
	pause(ctx, 25*time.Second)
	return nil, nil, ctx.Err()
}

func TestSlowExchangeIsGivenLongerUntilItGoesThrough(t *testing.T) {
	onFakeClock(t, func(t *testing.T, m *member) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		m.Registry, m.term.ctx = slowRegistry{}, ctx
		m.exchange(m.term)
		if ctx.Err() != nil {
			t.Error("it was still being tried after a minute")
		}
	})
}
