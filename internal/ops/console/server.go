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

// patience is how long a call waits for a world.
const patience = 10 * time.Second

// Server is what the console sees and works on.
type Server interface {
	Census() metrics.Census
	Players() []Player
	// Clustered reports whether it is one node of several.
	Clustered() bool
	// OtherWorlds returns its own id as a node, and what ListWorlds gives on each of the others that answers.
	OtherWorlds(q WorldsQuery) (self int64, others map[int64]Worlds)
	// Date is what bans run out by.
	Date() time.Time
	// World returns a world that is running, or nil.
	World(id tick.WorldID) RunningWorld
	// Kick ends a player's seat and tells their client why. It reports whether they had one. A login that is under way
	// then looks for their ban again.
	Kick(ctx context.Context, player, reason string) (bool, error)
	// Announce sends a text to the clients in a world, or to all if it is zero, and counts them.
	Announce(ctx context.Context, to tick.WorldID, text string) (int, error)

	// Failures lists the recent failures of game code, the latest first.
	Failures() []Failure
	// Reopen lets a world that has failed too often run again. It reports false if it is sure that none was stopped.
	Reopen(ctx context.Context, id tick.WorldID) (bool, error)
	// Parked returns the oldest parked posts, and counts them all.
	Parked(ctx context.Context) ([]tick.Post, int, error)
	// Unpark retries or drops the parked post with an id, or with "" all of them.
	Unpark(ctx context.Context, action tick.AdminAction, id string) error
}

// RunningWorld is a running world.
type RunningWorld interface {
	// Look runs a function that only reads between two ticks. The meter may be nil.
	Look(ctx context.Context, look func(*world.World, *metrics.WorldMeter)) error
	// Order goes through the inbox, and returns why the world refused it, or "".
	Order(ctx context.Context, order tick.AdminOrder) (refusal string, err error)
	// Weigh has what clients are sent weighed for the next few seconds, and returns the bytes so far by component, and
	// how long has been weighed.
	Weigh() (bytes map[string]float64, over time.Duration)
}

// Player is somebody who has a seat.
type Player struct {
	ID        string `json:"id"`
	Account   string `json:"account,omitempty"` // The account that is linked to them, if there is one.
	World     string `json:"world"`             // "" between worlds
	Entity    uint64 `json:"entity"`            // 0 unless they are present
	Spectator bool   `json:"spectator"`
	Connected bool   `json:"connected"`
	Address   string `json:"address"`
}

// calls are what the page, or a script, can ask for.
type calls struct {
	rules   *rules.Game
	columns []inspect.ColumnInfo
	server  Server
	store   store.Store
	meter   *metrics.Server // may be nil
	console *Console
}

// AddCalls adds the calls that see and work on a server. The meter may be nil.
func (c *Console) AddCalls(rules *rules.Game, server Server, saves store.Store, counts *metrics.Server) {
	a := &calls{rules, inspect.Columns(rules), server, saves, counts, c}
	for name, handler := range map[string]http.Handler{
		"game": Call(a.game), "worlds": Call(a.worlds), "players": Call(a.players), "bans": Call(a.bans),
		"world": Call(a.survey), "walls": Call(a.walls), "entity": Call(a.entity),
		"failures": Call(a.failures), "quarantine": Call(a.quarantine),
	} {
		c.Handle(API+name, handler)
	}
	for name, handler := range map[string]http.Handler{
		"order": Call(a.order), "kick": Call(a.kick), "ban": Call(a.ban), "unban": Call(a.unban), "announce": Call(a.announce),
		"retry": Call(a.releaser(tick.Retry)), "drop": Call(a.releaser(tick.Drop)), "reopen": Call(a.reopen),
	} {
		c.Handle("POST "+API+name, handler)
	}
}

// audit logs a change. Unlike most lines, none is left out for being a repeat.
func (a *calls) audit(what string, args ...any) {
	a.console.log.Direct().Info("operator "+what, args...)
}

// within runs a call's work on a world, which has patience to answer.
func (a *calls) within(ctx context.Context, name string, work func(context.Context, RunningWorld) error) error {
	w := a.server.World(tick.ParseWorldID(name))
	if w == nil {
		return notRunning(name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, Refuse(http.StatusGatewayTimeout, "the world did not answer within %v", patience))
	defer cancel()
	return work(ctx, w)
}

func notRunning(name string) error {
	return Refuse(http.StatusNotFound, "the world %.200q is not running; a name is a kind, a slash and a key", name)
}
