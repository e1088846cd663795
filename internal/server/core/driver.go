package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/sim"
)

// driver does the directory's slow work, each job as a task of the executor.
type driver struct {
	*Core
	route  func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	secret func() string
}

// LiveSocket is a session.Socket that knows when its client has gone, which cancels that client's Route.
type LiveSocket interface {
	Context() context.Context
}

func (d driver) Now() time.Time { return d.Executor.Now() }

func (d driver) Secret() string { return d.secret() }

func (d driver) Open(run *worlds.Run) { d.Rooms.Open(run) }

func (d driver) ReportBug(err error) {
	d.Log.Limited(slog.LevelError, "the engine has a bug; please report it", "", "error", err)
}

func (d driver) Load(request players.Request) {
	d.Executor.Go(func() {
		result := d.loadCharacter(request.Player)
		d.Directory.Do(func() {
			d.Directory.Loaded(request, result)
			if result.Failure != nil {
				d.Cluster.ReleaseSeat(request.Player)
			}
		})
	})
}

func (d driver) loadCharacter(player string) players.LoadResult {
	var character *tick.Character
	var holder tick.WorldID
	var err error
	d.Outage.Outlast(d.Serving, func() (failed bool) {
		character, holder, err = d.Repository.Locate(d.Serving, player)
		return err != nil
	})
	if err != nil {
		return players.LoadResult{Failure: d.loadFailure(player, err)}
	}
	wasTravelling := holder.Kind != "" && !resume.Of(character).Present
	return players.LoadResult{
		Character:      character,
		Holder:         holder,
		HolderIsRemote: wasTravelling && d.Cluster.RunsElsewhere(holder),
	}
}

func (d driver) loadFailure(player string, err error) *wire.Goodbye {
	if errors.Is(err, repository.ErrUnreadable) {
		if moved := d.Cluster.SendToNewerBuild(); moved != nil {
			return moved
		}
	}
	if !d.ShuttingDown() {
		d.Log.Limited(slog.LevelError, "a character could not be loaded", "", "player", player, "error", err)
	}
	return wire.NewGoodbye(wire.Crashed, "the player's character could not be loaded; the server's log says why")
}

func (d driver) Route(request players.Request) {
	client := d.Serving
	if socket, ok := request.Socket.(LiveSocket); ok {
		client = socket.Context()
	}
	d.Executor.Go(func() {
		began := d.Now()
		ctx, cancel := context.WithTimeout(client, players.LoginTimeout)
		defer cancel()
		to, refusal := d.callRoute(ctx, sim.Login{
			Player:    sim.PlayerID(request.Player),
			Account:   sim.PlayerID(request.Account),
			Params:    request.Params,
			Spectator: request.Spectator,
		})
		if refusal == nil && worlds.IsSecret(to) {
			d.Cluster.RecallRetained(ctx, to.Key)
		}
		// The executor's clock decides, so that a test does not depend on how long Route really takes.
		if client.Err() != nil || d.Now().Sub(began) >= players.LoginTimeout {
			refusal = wire.NewGoodbye(wire.Busy, "no world was found within "+players.LoginTimeout.String())
		}
		d.Directory.Do(func() { d.Directory.Routed(request, to, refusal) })
	})
}

// RouteFailed is the message of the log's line for an error from Route that is no refusal.
const RouteFailed = "Route failed"

// callRoute asks the game where a player goes.
func (d driver) callRoute(ctx context.Context, login sim.Login) (to tick.WorldID, refusal *wire.Goodbye) {
	if d.route == nil {
		return to, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			d.Log.Limited(slog.LevelError, "Route panicked", "", "panic", cause, "stack", string(debug.Stack()))
			refusal = wire.NewGoodbye(wire.Crashed, "the server could not find a world for this player")
		}
	}()
	id, err := d.route(ctx, login)
	to = tick.WorldID(id)
	refusal, fault := d.judgeRoute(to, err)
	clientLeft := errors.Is(ctx.Err(), context.Canceled)
	if fault != nil && !clientLeft {
		d.Log.Limited(slog.LevelError, RouteFailed, "", "player", login.Player, "error", fault)
	}
	return to, refusal
}

// judgeRoute takes what Route returned. It gives the player's refusal if there is one, and what is wrong
// if that is the game's fault. The fault is for the log alone, since it may name a database or the
// game's kinds of world.
func (d driver) judgeRoute(to tick.WorldID, err error) (refusal *wire.Goodbye, fault error) {
	if reason, refused := auth.ReasonIn(err); refused {
		return wire.NewGoodbye(wire.Denied, reason), nil
	}
	if err != nil {
		refusal = wire.NewGoodbye(wire.Busy, "the server cannot find a world just now; try again")
		return refusal, fmt.Errorf("%w; %s", err, auth.HowToRefuse)
	}
	_, err = d.Game.Kind(to.Kind)
	if err := cmp.Or(err, rules.CheckKey(cmp.Or(to.Key, "0"))); err != nil {
		refusal = wire.NewGoodbye(wire.Denied, rules.NoSuchWorld)
		return refusal, fmt.Errorf("it gave a world that cannot be: %w", err)
	}
	return nil, nil
}
