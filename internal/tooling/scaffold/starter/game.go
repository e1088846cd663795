package main

import (
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	width, height = 960, 600
	walkingSpeed  = 220 // pixels a second
)

// Score counts the stars that a player has caught.
type Score struct{ Stars int32 }

// Star marks what the players race to.
type Star struct{}

var game = sim.Game{
	Name: "starter",
	Types: []sim.Type{
		motion.Types(),
		sim.Component[Score]("score", sim.Replicated),
		sim.Component[Star]("star", sim.Replicated),
	},
	Worlds: []sim.Kind{{
		Name: "sky", MaxPlayers: 40, Copies: true, Persistent: true, SeeAll: true, Map: border(),
		Grace: 5 * time.Second, // how long a player stays after their connection drops
		Systems: []sim.System{
			motion.Steer,
			motion.Move,
		},
		Handlers: []sim.Handler{
			sim.OnStart(placeStar),
			sim.OnCreate(createPlayer),
			motion.OnContact[Star, Score](catchStar),
		},
	}},
}

func border() *space.Map {
	corners := []space.Vec{{}, {X: width}, {X: width, Y: height}, {Y: height}, {}}
	walls, err := space.NewMap(space.Polyline(corners...))
	if err != nil {
		panic(err)
	}
	return walls
}

func placeStar(w *sim.World) {
	w.Spawn(anywhere(w), Star{}, motion.Round(14), motion.Sensor{})
}

// createPlayer runs once for each player. One who comes back has their score and their place.
func createPlayer(w *sim.World, player sim.Entity) {
	w.Add(player, anywhere(w), Score{}, motion.Round(16), motion.Speed{Max: walkingSpeed})
}

func catchStar(w *sim.World, star, player sim.Entity) {
	sim.Col[Score](w).Mut(player).Stars++
	w.Destroy(star)
	placeStar(w)
}

func anywhere(w *sim.World) sim.Position {
	return sim.Position{X: float64(40 + w.Rand().IntN(width-80)), Y: float64(40 + w.Rand().IntN(height-80))}
}
