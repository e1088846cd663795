package console

import (
	"context"
	"net/http"
	"time"

	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/storage/store"
)

// worldTimeout is how long a call waits for a world to answer.
const worldTimeout = 10 * time.Second

// Server is what the console needs from the server that it belongs to.
type Server interface {
	// Census counts the worlds, connections and queues as they are now.
	Census() metrics.Census
	// Players lists everybody who has a seat.
	Players() []Player
	// Clustered reports whether the server is a node of a cluster.
	Clustered() bool
	// OtherWorlds returns this node's id, and the result of ListWorlds on each other node that
	// answers.
	OtherWorlds(q WorldsQuery) (self int64, others map[int64]Worlds)
	// Date returns the date against which bans expire.
	Date() time.Time
	// World returns a world that is running, or nil.
	World(id tick.WorldID) RunningWorld
	// Kick ends a player's seat, tells their client why, and reports whether they had a seat. If
	// the player is still logging in, the login checks for a ban again.
	Kick(ctx context.Context, player, reason string) (bool, error)
	// Announce sends a text to the clients in a world, or to all clients if the id is zero. It
	// returns their number.
	Announce(ctx context.Context, to tick.WorldID, text string) (int, error)

	// Failures lists the recent failures of game code, the latest first.
	Failures() []Failure
	// Reopen lets a world that has failed too often run again. It reports false if the world is
	// known not to be stopped.
	Reopen(ctx context.Context, id tick.WorldID) (bool, error)
	// Parked returns the oldest parked posts, and the number of all parked posts.
	Parked(ctx context.Context) ([]tick.Post, int, error)
	// Unpark retries or drops the parked post with an id, or all of them if the id is "".
	Unpark(ctx context.Context, action tick.AdminAction, id string) error
}

// RunningWorld is what the console needs from a world that is running.
type RunningWorld interface {
	// Look runs a read-only function on the world between two ticks. The meter may be nil.
	Look(ctx context.Context, look func(*world.World, *metrics.WorldMeter)) error
	// Order sends an order through the world's inbox. It returns why the world refused it, or "".
	Order(ctx context.Context, order tick.AdminOrder) (refusal string, err error)
	// Weigh turns on the measuring of what clients are sent, for the next few seconds. It returns
	// the bytes measured so far by component, and the time that they cover.
	Weigh() (bytes map[string]float64, over time.Duration)
}

// Player is somebody who has a seat.
type Player struct {
	ID      string `json:"id"`
	Account string `json:"account,omitempty"` // The account that is linked to them, if there is one.
	World   string `json:"world"`             // World is "" while the player is between worlds.
	// Entity is 0 unless the player is present in the world.
	Entity    uint64 `json:"entity"`
	Spectator bool   `json:"spectator"`
	Connected bool   `json:"connected"`
	Address   string `json:"address"`
}

// calls has one method for each admin call.
type calls struct {
	rules   *rules.Game
	columns []inspect.ColumnInfo
	server  Server
	store   store.Store
	meter   *metrics.Server // This is nil if metrics are off.
	console *Console
}

// AddCalls adds the admin calls that inspect and change a server. counts may be nil.
func (c *Console) AddCalls(game *rules.Game, server Server, saves store.Store, counts *metrics.Server) {
	a := &calls{
		rules:   game,
		columns: inspect.Columns(game),
		server:  server,
		store:   saves,
		meter:   counts,
		console: c,
	}

	// These calls only read, so any method will do.
	c.Handle(API+"game", Call(a.game))
	c.Handle(API+"worlds", Call(a.worlds))
	c.Handle(API+"players", Call(a.players))
	c.Handle(API+"bans", Call(a.bans))
	c.Handle(API+"world", Call(a.survey))
	c.Handle(API+"walls", Call(a.walls))
	c.Handle(API+"entity", Call(a.entity))
	c.Handle(API+"failures", Call(a.failures))
	c.Handle(API+"quarantine", Call(a.quarantine))

	// These calls change something.
	const post = "POST " + API
	c.Handle(post+"order", Call(a.order))
	c.Handle(post+"kick", Call(a.kick))
	c.Handle(post+"ban", Call(a.ban))
	c.Handle(post+"unban", Call(a.unban))
	c.Handle(post+"announce", Call(a.announce))
	c.Handle(post+"retry", Call(a.releaseCall(tick.Retry)))
	c.Handle(post+"drop", Call(a.releaseCall(tick.Drop)))
	c.Handle(post+"reopen", Call(a.reopen))
}

// audit logs a change that an operator made. These lines are never rate limited.
func (a *calls) audit(what string, args ...any) {
	a.console.log.Direct().Info("operator "+what, args...)
}

// withWorld finds a running world by name, and gives work until worldTimeout to finish.
func (a *calls) withWorld(ctx context.Context, name string, work func(context.Context, RunningWorld) error) error {
	w := a.server.World(tick.ParseWorldID(name))
	if w == nil {
		return notRunning(name)
	}
	timedOut := Refuse(http.StatusGatewayTimeout, "the world did not answer within %v", worldTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, worldTimeout, timedOut)
	defer cancel()
	return work(ctx, w)
}

func notRunning(name string) error {
	return Refuse(http.StatusNotFound,
		"the world %.200q is not running; a name is a kind, a slash and a key", name)
}
