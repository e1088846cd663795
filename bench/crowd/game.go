package main

import (
	"math"
	"slices"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const speed = 200

// Creature is what clients see of an entity, besides its position.
type Creature struct {
	HP   uint8
	Kind Kind
}

// Kind tells players from residents.
type Kind uint8

const (
	player Kind = iota
	resident
)

func (s scene) game() sim.Game {
	game := sim.Game{
		Name: "crowd",
		Types: []sim.Type{
			motion.Types(),
			sim.Enum[Kind]("player", "resident"),
			sim.Component[Creature]("creature", sim.Replicated),
		},
		Worlds: []sim.Kind{{
			Name: s.name, MaxPlayers: s.seats, SeeAll: s.seeAll, Unsaved: !s.saved,
			Systems:  []sim.System{s.live, motion.Steer, s.bounce, motion.Move},
			Handlers: []sim.Handler{sim.OnStart(s.populate), sim.OnJoin(s.spawn)},
		}},
	}
	if s.curved {
		game.Types = append(game.Types, sim.Component[Bend]("bend"))
		game.Worlds[0].Systems = slices.Insert(game.Worlds[0].Systems, 0, curve)
	}
	return game
}

func (s scene) populate(w *sim.World) {
	for range s.residents {
		e := w.Spawn(s.anywhere(w), Creature{HP: 100, Kind: resident}, motion.Velocity(anyWay(w).Scale(speed)))
		if s.curved {
			w.Add(e, anyBend(w))
		}
	}
}

func (s scene) spawn(w *sim.World, e sim.Entity) {
	w.Add(e, s.anywhere(w), Creature{HP: 100, Kind: player}, motion.Steering(anyWay(w)), motion.Speed{Max: speed})
}

// live changes anyone's health now and then, and turns the residents that move in straight lines.
func (s scene) live(w *sim.World) {
	creatures, velocities, random := sim.Col[Creature](w), sim.Col[motion.Velocity](w), w.Rand()
	for e := range sim.Join(creatures) {
		creature := creatures.Get(e)
		if creature.Kind == resident && !s.curved && random.IntN(30) == 0 {
			velocities.Set(e, motion.Velocity(anyWay(w).Scale(speed)))
		}
		if random.IntN(300) == 0 {
			creatures.Mut(e).HP = uint8((int(creature.HP) + 1 + random.IntN(100)) % 101)
		}
	}
}

// bounce turns back whatever would leave the world in this tick.
func (s scene) bounce(w *sim.World) {
	positions, velocities, steering := sim.Col[sim.Position](w), sim.Col[motion.Velocity](w), sim.Col[motion.Steering](w)
	delta := w.Delta()
	for e := range sim.Join(velocities, positions) {
		velocity := space.Vec(velocities.Get(e))
		next, turned := positions.Get(e).Vec().Add(velocity.Scale(delta)), velocity
		if next.X < 0 || next.X > s.width {
			turned.X = -velocity.X
		}
		if next.Y < 0 || next.Y > s.height {
			turned.Y = -velocity.Y
		}
		if turned != velocity {
			velocities.Set(e, motion.Velocity(turned))
			if steering.Has(e) { // until its client next says otherwise
				steering.Set(e, motion.Steering(turned.Unit()))
			}
		}
	}
}

func (s scene) anywhere(w *sim.World) sim.Position {
	return sim.Position{X: w.Rand().Float64() * s.width, Y: w.Rand().Float64() * s.height}
}

func anyWay(w *sim.World) space.Vec { return space.Heading(w.Rand().Float64() * 2 * math.Pi) }
