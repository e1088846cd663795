// Package core is a server without its network. It joins the directory of players, the rooms, the
// router of posts and the matchmaker. Package node puts sockets, HTTP and a clock around it, and
// orrerytest drives the same core from one goroutine.
//
// All that differs between a lone server and a node of a cluster is behind the [Cluster] interface.
// docs/internals/architecture.md has the order in which locks are taken.
package core

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/journal"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// Config is what a core is made from.
type Config struct {
	Game     *rules.Game
	Store    store.Store
	Executor scheduler.Executor
	Cluster  Cluster
	Log      *logging.Log
	// Clock is the machine's date.
	Clock func() time.Time
	// Route chooses a player's world. If it is nil, all go to the game's first.
	Route func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	// NewOutside makes what listens to the worlds' events, and answers their requests.
	NewOutside func(e *env.Env) messaging.Outside
	// Secret returns upper-case letters and digits that nobody can guess.
	Secret func() string
	// MessageBuffer is the most bytes of messages that may wait for one client, or 0 for the default.
	MessageBuffer int

	// Rooms is the rooms' own settings. New fills in its Env, Cluster and Journals.
	Rooms room.Config
	// Journals says that saved worlds keep journals. That takes goroutines and the real clock.
	Journals bool
	// CrashFile is where Go is to report a crash, if the process is this server's alone. It may be empty.
	CrashFile string
	// OnPost is as in messaging.Config.
	OnPost func(post tick.Post)
}

// Core is one server's players and worlds.
type Core struct {
	*env.Env
	Store      store.Store
	Cluster    Cluster
	Rooms      *room.Host
	Router     *messaging.Router
	Matchmaker *matchmaking.Matchmaker

	stopServing, stopSaving context.CancelFunc
	kicks                   atomic.Uint64 // It goes up with the directory's lock held.
}

// New checks that the game can read what the store holds. It starts nothing. The caller then joins the
// cluster and starts it.
func New(ctx context.Context, config Config) (*Core, error) {
	saves, err := repository.Open(ctx, config.Game, config.Store)
	if err != nil {
		return nil, err
	}
	c := &Core{Store: config.Store, Cluster: config.Cluster}
	c.Env = &env.Env{
		Game:       config.Game,
		Repository: saves,
		Executor:   config.Executor,
		Log:        config.Log,
		Clock:      config.Clock,
		Date:       func() time.Time { return c.Cluster.Date(config.Clock()) },
	}
	c.Serving, c.stopServing = context.WithCancel(context.Background())
	c.Saving, c.stopSaving = context.WithCancel(context.Background())
	saves.Playing = c.Playing

	c.Directory = players.New(c.Game, driver{c, config.Route, config.Secret}, c.Cluster)
	c.Directory.Budget.MessageBuffer = config.MessageBuffer

	config.Rooms.Env = c.Env
	config.Rooms.Cluster = c.Cluster
	if config.Journals {
		config.Rooms.Journals = journal.NewWriter(c.Saving, c.Game, c.Store)
		config.Rooms.MovementInterval = journal.MovementInterval
	}
	c.Rooms = room.NewHost(config.Rooms)
	c.Router = messaging.NewRouter(messaging.Config{
		Env:     c.Env,
		Rooms:   c.Rooms,
		Peers:   c.Cluster,
		Outside: config.NewOutside(c.Env),
		OnPost:  config.OnPost,
	})
	c.Rooms.Messenger = c.Router
	c.Matchmaker = matchmaking.New(matchmaking.Config{
		Game:      c.Game,
		Directory: c.Directory,
		Peers:     c.Cluster,
		Secret:    config.Secret,
		OnError: func(queue string, err error) {
			c.Log.Limited(slog.LevelError, "a queue's Match went wrong", queue, "queue", queue, "error", err)
		},
	})
	return c, c.Rooms.LoadSuspects(ctx, config.CrashFile)
}

// Sweep takes the passing of time, a few times a second, until the shutdown.
func (c *Core) Sweep() {
	if c.ShuttingDown() {
		return
	}
	now := c.Executor.Now()
	c.Directory.Do(func() {
		c.Directory.Sweep()
		c.Cluster.Sweep(now)
	})
	c.Router.Sweep(now)
}

// StopWorlds gives each world its last tick, and opens none from now on.
func (c *Core) StopWorlds() {
	c.Directory.Do(func() {
		c.stopServing()
		c.Directory.Stop()
	})
}

// StopSaving gives up on whatever still waits for the store.
func (c *Core) StopSaving() { c.stopSaving() }

// SuspendSessions stores the sessions for the next server. It comes after the worlds' last saves and
// the clients' goodbyes.
func (c *Core) SuspendSessions() {
	var sessions map[string]string
	var writing context.Context
	c.Directory.Do(func() {
		sessions = c.Directory.Suspend()
		writing = c.Cluster.WriteContext()
	})
	write := func() error { return c.Repository.SuspendSessions(writing, sessions) }
	if err := wait.Retry(writing, write, wait.Always); err != nil {
		const message = "sessions could not be saved, so their clients will miss what they had not heard"
		c.Log.Limited(slog.LevelError, message, "", "count", len(sessions), "error", err)
	}
}
