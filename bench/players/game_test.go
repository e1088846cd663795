//go:build unix

// Package players holds the benchmarks of travel, of coming back and of idle worlds. Each runs a server as a process
// of its own, with SQLite on a real disk, and real clients on loopback.
package players

import (
	"context"
	"strconv"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// Departure is when the game last called Travel for a player, by the clock that the benchmark shares.
type Departure struct{ Micros int64 }

// Go travels to a town.
type Go struct{ Town int32 }

type Item struct{ Weight int32 }

var game = sim.Game{
	Name: "players",
	Types: []sim.Type{
		motion.Types(), sim.Component[Departure]("departure", sim.OwnerOnly), sim.Component[Item]("item", sim.Replicated), sim.Command[Go]("go"),
	},
	Worlds: []sim.Kind{
		kind(sim.Kind{Name: "town", Persistent: true}, sim.OnCommand(travel)),
		kind(sim.Kind{Name: "match", MaxPlayers: 2}),
		kind(sim.Kind{Name: "lingering", Linger: time.Hour}),
		kind(sim.Kind{Name: "paused"}, sim.OnJoin(func(w *sim.World, _ sim.Entity) { w.SetPaused(true) })),
	},
}

// kind has twenty things that move, and players who hold ten.
func kind(k sim.Kind, handlers ...sim.Handler) sim.Kind {
	k.SeeAll, k.Systems = true, []sim.System{motion.Move}
	k.Handlers = append(handlers,
		sim.OnStart(func(w *sim.World) {
			for i := range 20 {
				w.Spawn(sim.Position{Y: float64(10 * i)}, motion.Velocity{X: 20})
			}
		}),
		sim.OnCreate(func(w *sim.World, player sim.Entity) {
			w.Add(player, sim.Position{}, Departure{})
			for range 10 {
				_ = w.SetParent(w.Spawn(Item{Weight: 1}), player)
			}
		}))
	return k
}

// travel reads the clock, as no real game may.
func travel(w *sim.World, player sim.Entity, to Go) error {
	w.Add(player, Departure{time.Now().UnixMicro()})
	return w.Travel(sim.WorldID{Kind: "town", Key: strconv.Itoa(int(to.Town))}, player)
}

func route(_ context.Context, login sim.Login) (sim.WorldID, error) {
	return sim.WorldID{Kind: login.Params["kind"], Key: login.Params["key"]}, nil
}
