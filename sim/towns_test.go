package sim_test

import (
	"context"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// Outcome is a match's result: a durable event and a message.
type Outcome struct{ Winner sim.PlayerID }

var town, arena = sim.WorldID{Kind: "town", Key: "0"}, sim.WorldID{Kind: "arena", Key: "0"}

// towns makes a game of two kinds of world, which tick ten times a second. Its queues are all for the arena.
func towns(first, second sim.Kind, queues ...sim.Queue) sim.Game {
	first.Name, first.TickRate, first.Persistent, second.Name, second.TickRate = "town", 10, true, "arena", 10
	for i := range queues {
		queues[i].Name, queues[i].Kind = "duel", "arena"
	}
	return sim.Game{
		Name: "test", Worlds: []sim.Kind{first, second}, Queues: queues,
		Types: []sim.Type{types, sim.Event[Outcome]("outcome", sim.Durable), sim.Message[Outcome]("outcome")},
	}
}

// startRouted sends each player where their params say.
func startRouted(t testing.TB, game sim.Game) *orrerytest.Game {
	t.Helper()
	return orrerytest.StartWith(t, game, orrerytest.Options{Route: func(_ context.Context, login sim.Login) (sim.WorldID, error) {
		if code, invited := login.Params["code"]; invited {
			return sim.Invited(code), nil
		}
		return sim.WorldID{Kind: login.Params["kind"], Key: login.Params["key"]}, nil
	}})
}

func loginTo(id sim.WorldID, player sim.PlayerID) sim.Login {
	return sim.Login{Player: player, Params: map[string]string{"kind": id.Kind, "key": id.Key}}
}

func admitted(t testing.TB, g *orrerytest.Game, login sim.Login) *orrerytest.Player {
	t.Helper()
	p, err := g.TryJoin(login)
	must(t, err)
	return p
}

func handlers(all ...sim.Handler) sim.Kind { return sim.Kind{Handlers: all} }

func entities(players []*orrerytest.Player) (all []sim.Entity) {
	for _, p := range players {
		all = append(all, p.Entity())
	}
	return all
}

// send has a party set off, and gives them time to arrive.
func send(t testing.TB, g *orrerytest.Game, to sim.WorldID, party ...*orrerytest.Player) {
	t.Helper()
	must(t, party[0].World().Travel(to, entities(party)...))
	g.Run(time.Second)
}

// kindsOf returns the kind of world that each player sees.
func kindsOf(players ...*orrerytest.Player) (kinds []string) {
	for _, p := range players {
		kinds = append(kinds, p.View().World().Kind)
	}
	return kinds
}

func (j *journal) joins() sim.Handler {
	return sim.OnJoin(func(w *sim.World, e sim.Entity) { j.add(w.PlayerID(e), "joined") })
}

func (j *journal) commands() sim.Handler {
	return sim.OnCommand(func(w *sim.World, _ sim.Entity, n Note) error { j.add(n.Text, "in", w.ID().Kind); return nil })
}

func (j *journal) travelFailures() sim.Handler {
	return sim.OnTravelFailed(func(_ *sim.World, party []sim.Entity, reason error) { j.add(len(party), "set back:", reason) })
}
