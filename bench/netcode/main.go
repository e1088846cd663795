// Command netcode is a shooting range, for seeing and measuring how a game feels on a bad link.
package main

import (
	"embed"
	"errors"
	"io/fs"
	"log"
	"math"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	side         = 640 // of the yard
	tile         = 32
	speed        = 200
	targetRadius = 12
	boltSpeed    = 400
	fullCharge   = 30
)

// Target runs about beside the yard at a steady speed, so any unevenness on screen is the netcode's.
type Target struct{}

// Charge builds up by one a tick, and a bolt takes all of it.
type Charge struct{ Level int }

// Bolt flies until it meets a wall.
type Bolt struct{}

// Tally counts a player's zaps: all, the hits, and what would have hit by the angle alone, or without the rewind.
type Tally struct{ Zaps, Hits, ByAngle, Unwound int }

// Zap is aimed at one target, through anything else.
type Zap struct {
	Target sim.Entity
	Point  space.Vec // under the crosshair
	Angle  float64   // towards that, from where the shooter was on screen
}

// Shoot fires a bolt.
type Shoot struct{ Angle float64 }

//go:embed web
var files embed.FS

func main() {
	web, _ := fs.Sub(files, "web")
	walls, err := space.NewMap(yard()...)
	if err != nil {
		log.Fatal(err)
	}
	orrery.Main(sim.Game{
		Name: "range",
		Types: []sim.Type{
			motion.Types(),
			sim.Component[Target]("target", sim.Replicated),
			sim.Component[Bolt]("bolt", sim.Replicated),
			sim.Component[Charge]("charge", sim.OwnerOnly),
			sim.Component[Tally]("tally", sim.OwnerOnly),
			sim.Command[Zap]("zap"),
			sim.Command[Shoot]("shoot"),
		},
		Worlds: []sim.Kind{{
			Name: "range", TickRate: 30, Map: walls, SeeAll: true, Unsaved: true,
			Systems:  []sim.System{recharge, wander, motion.Steer, motion.Move},
			Handlers: []sim.Handler{sim.OnStart(furnish), sim.OnJoin(spawn), sim.OnCommand(zap), sim.OnCommand(shoot), sim.OnEvent(shatter)},
		}},
	}, orrery.Options{Web: web, Bot: mill})
}

// yard has walls of single tiles, so there are seams to slide past, and square and round pillars.
func yard() (walls []space.Wall) {
	for at := 0.0; at < side; at += tile {
		walls = append(walls, space.Rect(at, -tile, tile, tile), space.Rect(at, side, tile, tile), space.Rect(-tile, at, tile, tile), space.Rect(side, at, tile, tile))
	}
	for i := range 25 {
		x, y := float64(i%5*128+48), float64(i/5*128+48)
		if i%2 == 0 {
			walls = append(walls, space.Rect(x, y, tile, tile))
		} else {
			walls = append(walls, space.Circle(space.Vec{X: x + tile/2, Y: y + tile/2}, tile/2))
		}
	}
	return walls
}

var pen = space.Vec{X: 2 * side, Y: side / 2}

func furnish(w *sim.World) {
	w.Spawn(sim.Position{X: 256, Y: 128}, motion.Box(16, 96), motion.Wall{})
	for range 8 {
		w.Spawn(Target{}, sim.Position(pen), motion.Round(targetRadius), motion.Speed{Max: speed}, motion.Steering(space.Heading(w.Rand().Float64()*2*math.Pi)))
	}
}

func spawn(w *sim.World, player sim.Entity) {
	w.Add(player, sim.Position{X: 128, Y: 128}, motion.Box(20, 20), motion.Speed{Max: speed}, Charge{fullCharge}, Tally{})
}

// wander turns each target about twice a second, by up to a right angle, and homewards if it has strayed.
func wander(w *sim.World) {
	steering, positions := sim.Col[motion.Steering](w), sim.Col[sim.Position](w)
	for e := range sim.Join(sim.Col[Target](w)) {
		way, home := space.Vec(steering.Get(e)), pen.Sub(positions.Get(e).Vec())
		heading, turn := space.Atan2(way.Y, way.X), (w.Rand().Float64()-0.5)*math.Pi
		switch {
		case home.Len() > 250 && way.Dot(home) < home.Len()/2:
			steering.Set(e, motion.Steering(space.Heading(heading+0.3)))
		case w.Rand().IntN(15) == 0:
			steering.Set(e, motion.Steering(space.Heading(heading+turn)))
		}
	}
}

func recharge(w *sim.World) {
	charges := sim.Col[Charge](w)
	for e := range sim.Join(charges) {
		charges.Set(e, Charge{min(charges.Get(e).Level+1, fullCharge)})
	}
}

func zap(w *sim.World, player sim.Entity, z Zap) error {
	from := sim.Col[sim.Position](w).Get(player).Vec()
	hits := func(angle float64, lag time.Duration) int {
		at, _ := motion.Ago(w, lag).Position(z.Target)
		if _, hit := (space.Body{Centre: from}).Meets(from.Add(space.Heading(angle).Scale(4*side)), space.Body{Centre: at, Radius: targetRadius}); hit {
			return 1
		}
		return 0
	}
	t, way := sim.Col[Tally](w).Mut(player), z.Point.Sub(from)
	toPoint := space.Atan2(way.Y, way.X)
	*t = Tally{t.Zaps + 1, t.Hits + hits(toPoint, w.Lag()), t.ByAngle + hits(z.Angle, w.Lag()), t.Unwound + hits(toPoint, 0)}
	return nil
}

func shoot(w *sim.World, player sim.Entity, s Shoot) error {
	charges := sim.Col[Charge](w)
	if charges.Get(player).Level < fullCharge {
		return errors.New("it is still charging")
	}
	charges.Set(player, Charge{})
	w.Spawn(Bolt{}, w.Origin(), sim.Col[sim.Position](w).Get(player), motion.Round(3), motion.Velocity(space.Heading(s.Angle).Scale(boltSpeed)))
	return nil
}

func shatter(w *sim.World, hit motion.WallHit) {
	if sim.Col[Bolt](w).Has(hit.Entity) {
		w.Destroy(hit.Entity)
	}
}
