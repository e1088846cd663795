package orrerytest

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/sim"
)

// Restart shuts the server down in good order and, after downtime, starts it with the given game, which may be a new
// build. Players must join again. The error is the one that would stop the new server from starting.
func (g *Game) Restart(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	g.inbox.Stop()
	g.Step(1)
	return g.Crash(rules, downtime)
}

// Crash is [Game.Restart] after the server was killed: the world goes back to its last save, up to a second ago.
func (g *Game) Crash(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	for _, p := range g.players {
		p.left = true
		p.dismiss(wire.NewGoodbye(wire.Crashed, "the server was killed"))
	}
	g.elapsed, g.ticks, g.closed = g.now().Sub(g.options.Date)+downtime, 0, true
	return g.open(rules)
}

// keep does for a tick what a server's store does, in time for the next.
func (g *Game) keep(out *tick.Out) {
	g.t.Helper()
	if len(out.Loads) > 0 {
		loaded, unreadable, err := g.saves.Sectors(context.Background(), out.Loads)
		g.must(errors.Join(unreadable, err))
		g.inbox.Loaded(loaded)
	}
	for _, post := range out.Posts {
		g.route(post)
	}
	if out.Save != nil {
		g.must(g.saves.Commit(context.Background(), out.Save))
		g.inbox.Saved(out.Save.Number)
		for _, post := range out.Save.Posts {
			g.route(post)
		}
	}
	if out.Save != nil || len(out.Entered) > 0 {
		g.fetchAllPosts()
	}
}

func (g *Game) fetchAllPosts() {
	g.t.Helper()
	g.fetchPosts(0, "")
	for _, p := range g.players {
		if !p.left {
			g.fetchPosts(p.seat, string(p.id))
		}
	}
}

func (g *Game) fetchPosts(seat tick.Seat, player string) {
	g.t.Helper()
	if g.saves != nil && g.kind.TakesPosts() {
		deliveries, unreadable, err := g.saves.Posts(context.Background(), seat, player)
		g.must(errors.Join(unreadable, err))
		for _, delivery := range deliveries {
			g.inbox.Deliver(delivery)
		}
	}
}
