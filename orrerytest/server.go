package orrerytest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/sim"
)

// Restart shuts the server down in good order and, after downtime, starts it with the given game, which may be
// a new build. Players are then still in their worlds, in their grace period, until they [Player.Reconnect] or
// join again. The error is the one that would stop the new server from starting.
func (g *Game) Restart(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	if g.server != nil {
		g.server.StopWorlds()
		g.step()
		for g.server.Directory.Worlds.Len() > 0 {
			g.step()
		}
		for _, c := range g.connections {
			g.server.Directory.Drop(c.conn, worlds.ShuttingDown())
		}
		g.settle()
		g.server.SuspendSessions()
	}
	return g.Crash(rules, downtime)
}

// Crash is [Game.Restart] after the server was killed and could not replay its journals: each world goes back to its
// last save, up to a second ago.
func (g *Game) Crash(rules sim.Game, downtime time.Duration) error {
	g.t.Helper()
	for _, c := range slices.Clone(g.connections) {
		c.cut(errors.New("the server was killed"), false)
	}
	g.server = nil
	g.rooms = nil
	g.idle = nil
	g.requests = nil
	g.clock.began = g.clock.began.Add(downtime)
	return g.boot(rules)
}

// boot starts a run of the server, and runs the first tick of the worlds that it opens. One goroutine drives
// that server, so this package uses its directory without the lock.
func (g *Game) boot(declared sim.Game) error {
	g.t.Helper()
	compiled, err := game.Compile(declared)
	if err != nil {
		return err
	}
	kind, err := compiled.Kind(g.options.World.Kind)
	if err != nil {
		return err
	}
	executor := scheduler.NewManual(g.now())
	server, err := core.New(context.Background(), g.serverConfig(compiled, executor))
	if err != nil {
		return err
	}
	if !kind.Unsaved {
		if _, _, err := server.Repository.Load(context.Background(), kind, g.options.World.Key); err != nil {
			return err
		}
	}
	if err := server.Cluster.Join(server); err != nil {
		return err
	}

	g.rules = compiled
	g.executor = executor
	g.server = server
	g.mainID = sim.WorldID{Kind: kind.Name, Key: g.options.World.Key}
	g.clock = clock{began: g.now(), rate: kind.TickRate}
	main, _ := server.Directory.Open(tick.WorldID(g.mainID))
	main.KeepOpen = true
	server.Cluster.Start(core.Hooks{})
	g.Step(1)
	return nil
}

func (g *Game) serverConfig(compiled *rules.Game, executor *scheduler.Manual) core.Config {
	return core.Config{
		Game:       compiled,
		Store:      g.store,
		Executor:   executor,
		Cluster:    core.Lone(),
		Log:        logging.NewUnlimited(slog.New(testLog{t: g.t})),
		Clock:      func() time.Time { return executor.TickTime().Round(time.Microsecond) },
		Route:      g.route,
		Secret:     g.secret,
		NewOutside: func(*env.Env) messaging.Outside { return outside{g} },
		OnPost:     func(post tick.Post) { g.posts = append(g.posts, post) },
		Rooms:      room.Config{Seeds: g.startRun, OnFailure: g.failOn},
	}
}

func (g *Game) route(ctx context.Context, login sim.Login) (sim.WorldID, error) {
	if g.options.Route == nil {
		return g.mainID, nil
	}
	return g.options.Route(context.WithoutCancel(ctx), login)
}

// secret is as random as Options.Seed.
func (g *Game) secret() string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	secret := make([]byte, 26)
	for i := range secret {
		secret[i] = letters[g.secrets.IntN(len(letters))]
	}
	return string(secret)
}

// startRun notes a world that is about to start, and gives it its seeds.
func (g *Game) startRun(run *worlds.Run) (seed, instance uint64) {
	r := g.server.Rooms.Of(run)
	g.rooms = append(g.rooms, r)
	g.lastRun++
	if sim.WorldID(run.ID) != g.mainID {
		return g.options.Seed + g.lastRun, g.lastRun
	}
	g.main = r
	run.KeepOpen = true
	return g.options.Seed, g.lastRun
}

// failOn fails the test for a failure of game code. It only logs one that is advisory.
func (g *Game) failOn(r *room.Room, failure *tick.Failure) {
	switch w := r.World(); {
	case failure.Advisory:
		g.t.Logf("%s: %s", r.Run.ID, failure)
	case w == nil:
		g.t.Errorf("%s: %s", r.Run.ID, failure)
	case r == g.main:
		g.t.Errorf("tick %d: %s", w.Tick(), failure)
	default:
		g.t.Errorf("%s, tick %d: %s", r.Run.ID, w.Tick(), failure)
	}
}

// testLog is the server's log. An error in it fails the test, but for one that Route returned, which a test
// may well mean to cause.
type testLog struct {
	slog.Handler // The server uses neither WithAttrs nor WithGroup.
	t            testing.TB
}

func (testLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (l testLog) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	for attr := range record.Attrs {
		line += " " + attr.String()
	}
	if record.Message == core.RouteFailed {
		l.t.Logf("%s", line)
	} else {
		l.t.Errorf("%s", line)
	}
	return nil
}
