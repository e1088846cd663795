// Hello is the smallest whole game: walk about a meadow, collect coins and shout. Scores are saved.
package main

import (
	"embed"
	"errors"
	"strings"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const width, height = 960, 600

// Score counts the coins that a player has collected.
type Score struct{ Coins int32 }

// Coin marks something to collect.
type Coin struct{}

// Shout is what a player says, and what those nearby hear.
type Shout struct {
	Text string `orrery:"max=140"`
}

var game = sim.Game{
	Name: "hello",
	Types: []sim.Type{
		motion.Types(),
		sim.Component[Score]("score", sim.Replicated),
		sim.Component[Coin]("coin", sim.Replicated),
		sim.Command[Shout]("shout"),
		sim.Message[Shout]("shout"),
	},
	Worlds: []sim.Kind{{
		Name: "meadow", TickRate: 30, MaxPlayers: 40, Persistent: true, SeeAll: true, Map: fence(),
		Grace:   3 * time.Second, // how long one whose tab has closed stays in the meadow
		Systems: []sim.System{motion.Steer, motion.Move},
		Handlers: []sim.Handler{
			sim.OnStart(scatterCoins),
			sim.OnCreate(spawn),
			sim.OnCommand(shout),
			motion.OnContact[Coin, Score](collect),
		},
	}},
}

//go:embed web
var web embed.FS

func main() { orrery.Main(game, orrery.Options{Web: web}) }

func fence() *space.Map {
	corners := []space.Vec{{}, {X: width}, {X: width, Y: height}, {Y: height}, {}}
	walls, err := space.NewMap(space.Polyline(corners...))
	if err != nil {
		panic(err)
	}
	return walls
}

func scatterCoins(w *sim.World) {
	for range 20 {
		dropCoin(w)
	}
}

func dropCoin(w *sim.World) { w.Spawn(anywhere(w), Coin{}, motion.Round(8), motion.Sensor{}) }

// spawn runs once for each player. One who comes back has their score and their place.
func spawn(w *sim.World, player sim.Entity) {
	w.Add(player, anywhere(w), Score{}, motion.Round(14), motion.Speed{Max: 200})
}

func collect(w *sim.World, coin, player sim.Entity) {
	sim.Col[Score](w).Mut(player).Coins++
	w.Destroy(coin)
	dropCoin(w)
}

// The error goes back to the client that sent the command.
func shout(w *sim.World, player sim.Entity, s Shout) error {
	if strings.TrimSpace(s.Text) == "" {
		return errors.New("say something first")
	}
	sim.SendNear(w, player, 1200, s)
	return nil
}

func anywhere(w *sim.World) sim.Position {
	return sim.Position{X: float64(30 + w.Rand().IntN(width-60)), Y: float64(30 + w.Rand().IntN(height-60))}
}
