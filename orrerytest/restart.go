package orrerytest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/sim"
)

// Restart shuts the server down in good order and, after downtime, starts it with the given game, which may be a new
// build. Players are then still in their worlds, in their grace, until they [Player.Reconnect] or join again. The error
// is the one that would stop the new server from starting.
func (g *Game) Restart(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	if g.directory != nil {
		g.directory.Stop()
		for g.Step(1); len(g.rooms) > 0; {
			g.Step(1)
		}
		for _, l := range g.lines {
			g.directory.Drop(l.link, players.ShuttingDown(), false)
		}
		g.settle()
		g.must(g.archive.SuspendSessions(context.Background(), g.directory.Park()))
	}
	return g.Crash(rules, downtime)
}

// Crash is [Game.Restart] after the server was killed: each world goes back to its last save, up to a second ago.
func (g *Game) Crash(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	for _, l := range slices.Clone(g.lines) {
		l.cut(errors.New("the server was killed"), false)
	}
	g.directory, g.rooms, g.jobs, g.requests = nil, nil, nil, nil
	g.clock.began = g.clock.began.Add(downtime)
	return g.boot(rules)
}

// boot starts a run of the server, with the worlds that its store says should be running.
func (g *Game) boot(rules sim.Game) error {
	g.t.Helper()
	ctx := context.Background()
	compiled, err := game.Compile(rules)
	if err != nil {
		return err
	}
	kind, err := compiled.Kind(g.options.World.Kind)
	if err != nil {
		return err
	}
	opened, err := repository.Open(ctx, compiled, g.store)
	if err == nil && !kind.Unsaved {
		_, _, err = opened.Load(ctx, kind, g.options.World.Key)
	}
	if err != nil {
		return err
	}
	unfinished, err := opened.Unfinished(ctx)
	if err != nil {
		return err
	}
	g.firstID, g.clock = sim.WorldID{Kind: kind.Name, Key: g.options.World.Key}, clock{began: g.now(), rate: kind.TickRate}
	g.rules, g.codec, g.archive, g.directory = compiled, wire.NewCodec(&compiled.Manifest), opened, players.New(compiled, shell{g})
	g.archive.Playing = func(_ context.Context, player string) (bool, error) { return g.directory.Playing(player), nil }
	_, _ = g.directory.Open(addressOf(g.firstID))
	for _, name := range unfinished {
		_, _ = g.directory.Open(tick.WorldID{Kind: name.Kind, Key: name.Key}) // its kind may be retired
	}
	g.Step(1)
	return nil
}
