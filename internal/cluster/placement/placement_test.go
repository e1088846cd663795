package placement

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

// onFakeClock gives a story node 1 of a cluster. Nothing exchanges its operations unless the story does.
func onFakeClock(t *testing.T, story func(t *testing.T, p *Placer)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		log := logging.NewUnlimited(slog.New(slog.DiscardHandler))
		p := New(&env.Env{Directory: &players.Directory{}, Serving: ctx, Log: log})
		p.SetEpoch(NewEpoch(lease.New(ctx, lease.Config{Log: log}, 1, time.Now())))
		story(t, p)
	})
}

func TestWaitForASeatEndsWithItsContextAndALateAnswerIsNotUsed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, p *Placer) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := p.ClaimSeat(ctx, "ann", func() { t.Error("the seat was used") }); err == nil {
			t.Error("there was no error")
		}
		p.Epoch().Claims.Batch()
		p.Epoch().Claims.Settle([]store.Outcome{{Node: 1}}, nil, func() {})
	})
}

func TestLoginWaitsTenSecondsForASilentNode(t *testing.T) {
	for silence, want := range map[time.Duration]wire.Code{9800 * time.Millisecond: wire.Moved, time.Hour: wire.Busy} {
		onFakeClock(t, func(t *testing.T, p *Placer) {
			ctx, cancel := context.WithTimeout(t.Context(), players.LoginTimeout)
			defer cancel()
			e, began, told := p.Epoch(), time.Now(), make(chan *wire.Goodbye, 1)
			go func() { told <- p.WithSeat(ctx, "ann", nil) }()
			for len(told) == 0 && wait.Sleep(t.Context(), 10*time.Millisecond) {
				p.Directory.Do(func() {
					if time.Since(began) >= silence {
						e.Roster.Renewed(time.Now(), time.Now(), []store.Node{{ID: 2, URL: "http://other", Beat: 1}})
					}
					e.Claims.Batch()
					e.Claims.Settle([]store.Outcome{{Node: 2}}, nil, func() {})
				})
			}
			if got := (<-told).Code; got != want || time.Since(began).Round(time.Second) != 10*time.Second {
				t.Errorf("got %s after %v, want %s", got, time.Since(began), want)
			}
		})
	}
}

func TestWelcomeHasAtMostFifteenOtherNodes(t *testing.T) {
	for size, want := range map[int]int{15: 14, 16: 15, 500: 15} {
		onFakeClock(t, func(t *testing.T, p *Placer) {
			var nodes []store.Node
			for i := range size {
				nodes = append(nodes, store.Node{ID: store.NodeID(i + 1), URL: fmt.Sprint("http://node", i), Beat: 1})
			}
			p.Epoch().Roster.Renewed(time.Now(), time.Now(), nodes)
			if len(p.PeerURLs()) != want {
				t.Errorf("%d nodes give %d addresses", size, len(p.PeerURLs()))
			}
		})
	}
}

// slowRegistry takes 25 s for every exchange.
type slowRegistry struct{ store.Registry }

func (slowRegistry) Exchange(ctx context.Context, _ store.NodeID, _ store.Batch) ([]store.Outcome, []store.Mail, error) {
	wait.Sleep(ctx, 25*time.Second)
	return nil, nil, ctx.Err()
}

func TestSlowExchangeIsGivenLongerUntilItGoesThrough(t *testing.T) {
	onFakeClock(t, func(t *testing.T, p *Placer) {
		if _, _, err := (Exchanger{Registry: slowRegistry{}}).send(p.Epoch(), store.Batch{}); err != nil {
			t.Error("it was still being tried after a minute:", err)
		}
	})
}
