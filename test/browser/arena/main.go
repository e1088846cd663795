// Arena is the browser tests' game: a hub, a queue, and a match that goes to the first to tap three times.
package main

import (
	"context"
	"embed"
	"os"
	"runtime"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

const tapsToWin = 3

type (
	// Taps counts a player's taps in this match.
	Taps struct{ Count int32 }
	// Play asks for a match.
	Play struct{ Mode string }
	// Tap scores a point.
	Tap struct{}
	// Crash scores a point and then panics, or if it is fatal ends the world's run.
	Crash struct{ Fatal bool }
	// Result ends a match.
	Result struct{ Winner sim.Entity }
)

var game = sim.Game{
	Name: "arena",
	Types: []sim.Type{
		sim.Component[Taps]("taps", sim.Replicated),
		sim.Command[Play]("play"),
		sim.Command[Tap]("tap", sim.Durable),
		sim.Command[Crash]("crash"),
		sim.Event[Result]("result", sim.Durable),
		sim.Message[Result]("result"),
		sim.Component[Gear]("gear"),
		sim.Event[Alarm]("alarm"),
		sim.Event[Gift]("gift", sim.Durable),
	},
	Worlds: []sim.Kind{
		{Name: "hub", Persistent: true, Handlers: []sim.Handler{sim.OnJoin(reset), sim.OnCommand(play)}},
		{Name: "match", MaxPlayers: 2, MaxSpectators: 4, Handlers: []sim.Handler{
			sim.OnStart(func(w *sim.World) { w.SetLabel("A duel") }),
			sim.OnCommand(tap),
			sim.OnCommand(crash),
		}},
		workshop,
		cellar,
	},
	Queues: []sim.Queue{{Name: "duel", Kind: "match", Min: 2}},
}

//go:embed web
var web embed.FS

func main() {
	accounts := orrery.Accounts{Authenticate: trust, NoGuests: os.Getenv("ARENA_NO_GUESTS") != ""}
	orrery.Main(game, orrery.Options{Web: web, Route: route, Accounts: accounts})
}

func route(_ context.Context, login sim.Login) (sim.WorldID, error) {
	if login.Spectator {
		return sim.WorldID{Kind: "match", Key: login.Params["match"]}, nil
	}
	if kind := login.Params["kind"]; kind != "" {
		return sim.WorldID{Kind: kind}, nil
	}
	return sim.WorldID{}, nil
}

// trust takes any token as the name of an account.
func trust(_ context.Context, token string) (string, error) { return token, nil }

func reset(w *sim.World, player sim.Entity) { w.Add(player, Taps{}) }

func play(w *sim.World, player sim.Entity, p Play) error {
	return w.Enqueue("duel", sim.Ticket{Mode: p.Mode}, player)
}

func tap(w *sim.World, player sim.Entity, _ Tap) error {
	taps := sim.Col[Taps](w).Mut(player)
	taps.Count++
	if taps.Count == tapsToWin {
		sim.Finish(w, Result{Winner: player})
	}
	return nil
}

func crash(w *sim.World, player sim.Entity, c Crash) error {
	sim.Col[Taps](w).Mut(player).Count++
	if c.Fatal {
		runtime.Goexit()
	}
	panic("a player asked for it")
}
