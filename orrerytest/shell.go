package orrerytest

import (
	"context"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/sim"
)

// shell is a game as its directory sees it. Its work waits until the game settles.
type shell struct{ *Game }

func (g shell) Now() time.Time { return g.now() }

func (g shell) Secret() string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	secret := make([]byte, 26)
	for i := range secret {
		secret[i] = letters[g.secrets.IntN(len(letters))]
	}
	return string(secret)
}

func (g shell) Load(e players.Errand) {
	g.jobs = append(g.jobs, func() {
		character, holder, err := g.archive.Locate(context.Background(), e.Player)
		g.must(err)
		g.directory.Loaded(e, character, holder, nil)
	})
}

func (g shell) Route(e players.Errand) {
	g.jobs = append(g.jobs, func() {
		to, refusal := g.route(sim.Login{
			Player: sim.PlayerID(e.Player), Account: sim.PlayerID(e.Account), Params: e.Params, Spectator: e.Spectator,
		})
		g.directory.Routed(e, to, refusal)
	})
}

func (g shell) route(login sim.Login) (tick.WorldID, *wire.Goodbye) {
	if g.options.Route == nil {
		return addressOf(g.firstID), nil
	}
	id, err := g.options.Route(context.Background(), login)
	refusal, fault := players.JudgeRoute(g.rules, addressOf(id), err)
	if fault != nil {
		g.t.Logf("Route failed for %s: %v", login.Player, fault)
	}
	return addressOf(id), refusal
}

func (g shell) Open(w *players.World) {
	r := &room{game: g.Game, place: w}
	w.Inbox, w.Room, w.Kept, g.rooms = scheduler.NewInbox(), r, r.id() == g.firstID, append(g.rooms, r)
	if w.Follows == nil {
		g.jobs = append(g.jobs, r.open)
	} else {
		roomOf(w.Follows).next, w.Follows = r, nil
	}
}

// settle does all that takes no time: the shell's jobs, and the clients' reading.
func (g *Game) settle() {
	for busy := true; busy; {
		for len(g.jobs) > 0 {
			job := g.jobs[0]
			g.jobs = g.jobs[1:]
			job()
		}
		g.serveRequests()
		busy = false
		for _, l := range slices.Clone(g.lines) {
			busy = l.pump() || busy
		}
	}
}
