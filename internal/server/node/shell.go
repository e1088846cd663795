package node

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/sim"
)

// shell is the node as its directory sees it. It is called with the node's mu held, and does each job on a goroutine.
type shell struct{ *Node }

func (shell) Now() time.Time { return time.Now() }

func (shell) Secret() string { return rand.Text() }

func (n shell) Open(w *players.World) {
	r := newRoom(n.Node, w)
	var before *room
	if w.Follows != nil {
		before, w.Follows = roomOf(w.Follows), nil
	}
	w.Inbox, w.Room, n.rooms[r] = r.runner.Inbox, r, struct{}{}
	n.running.Go(func() { r.run(before) })
}

func (n shell) Load(e players.Errand) {
	go func() {
		character, holder, err := n.archive.Locate(n.life, e.Player)
		if n.cluster != nil && errors.Is(err, repository.ErrUnreadable) {
			e.Onward = n.cluster.toNewerBuild()
		}
		if err != nil && e.Onward == nil && n.life.Err() == nil {
			n.log.Limited(slog.LevelError, "a character could not be loaded", "", "player", e.Player, "error", err)
		}
		e.Abroad = n.cluster != nil && n.cluster.runsElsewhere(character, holder)
		n.mu.Lock()
		defer n.mu.Unlock()
		n.directory.Loaded(e, character, holder, err)
		if err != nil && n.cluster != nil {
			n.cluster.dropSeat(e.Player)
		}
	}()
}

func (n shell) Route(e players.Errand) {
	life := n.life
	if c, ok := e.Socket.(*connection); ok {
		life = c.life
	}
	go func() {
		ctx, cancel := context.WithTimeout(life, players.PatienceTime)
		defer cancel()
		to, refusal := n.route(ctx, sim.Login{
			Player: sim.PlayerID(e.Player), Account: sim.PlayerID(e.Account), Params: e.Params, Spectator: e.Spectator,
		})
		if ctx.Err() != nil {
			refusal = wire.NewGoodbye(wire.Busy, "no world was found within "+players.PatienceTime.String())
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.directory.Routed(e, to, refusal)
	}()
}

// route asks the game where a player goes.
func (n *Node) route(ctx context.Context, login sim.Login) (to tick.WorldID, refusal *wire.Goodbye) {
	if n.config.Route == nil {
		return to, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			n.log.Limited(slog.LevelError, "Route panicked", "", "panic", cause, "stack", string(debug.Stack()))
			refusal = wire.NewGoodbye(wire.Crashed, "the server could not find a world for this player")
		}
	}()
	id, err := n.config.Route(ctx, login)
	to = tick.WorldID{Kind: id.Kind, Key: id.Key}
	refusal, fault := players.JudgeRoute(n.config.Rules, to, err)
	if fault != nil && !errors.Is(ctx.Err(), context.Canceled) { // A client that has gone is no failure.
		n.log.Limited(slog.LevelError, "Route failed", "", "player", login.Player, "error", fault)
	}
	return to, refusal
}
