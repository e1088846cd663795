package motion_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type (
	Zap   struct{ Angle float64 }
	Shoot struct{ Angle float64 }
)

func zap(w *sim.World, player sim.Entity, aim Zap) error {
	health, from := sim.Col[Health](w), sim.Col[sim.Position](w).Get(player).Vec()
	to := from.Add(space.Heading(aim.Angle).Scale(600))
	if hit, ok := motion.Ago(w, w.Lag()).Ray(from, to, player, health.Has); ok && health.Has(hit.Entity) {
		health.Mut(hit.Entity).HP--
	}
	return nil
}

type Bolt struct {
	Shooter sim.Entity
	Lag     time.Duration
}

func shoot(w *sim.World, player sim.Entity, aim Shoot) error {
	velocity := motion.Velocity(space.Heading(aim.Angle).Scale(600))
	w.Spawn(Bolt{player, w.Lag()}, w.Origin(), sim.Col[sim.Position](w).Get(player), velocity)
	return nil
}

// fly runs before motion.Move, and tests the way that each bolt is about to go.
func fly(w *sim.World) {
	bolts, health := sim.Col[Bolt](w), sim.Col[Health](w)
	for e := range sim.Join(bolts) {
		bolt, from := bolts.Get(e), sim.Col[sim.Position](w).Get(e).Vec()
		to := from.Add(space.Vec(sim.Col[motion.Velocity](w).Get(e)).Scale(w.Delta()))
		if hit, ok := motion.Ago(w, bolt.Lag).Ray(from, to, bolt.Shooter, health.Has); ok {
			if health.Has(hit.Entity) {
				health.Mut(hit.Entity).HP--
			}
			w.Destroy(e)
		}
	}
}

func shootingRange() sim.Game {
	game := newGame(nil, sim.OnCommand(zap), sim.OnCommand(shoot))
	game.Types = append(game.Types, sim.Command[Zap]("zap"), sim.Command[Shoot]("shoot"), sim.Component[Bolt]("bolt"))
	game.Worlds[0].Systems = []sim.System{motion.Steer, fly, motion.Move}
	return game
}

func ExampleAgo() {
	g := orrerytest.Start(exampleT{}, shootingRange())
	w, player := g.World(), g.Join("ada")
	monster := w.Spawn(sim.Position{X: 200, Y: -100}, motion.Round(8), motion.Velocity{Y: 300}, Health{HP: 3})
	g.Step(15) // it crossed the line of fire 5 ticks ago

	for _, lag := range []time.Duration{200 * time.Millisecond, 0} {
		player.SetLag(lag)
		err := player.Command(Zap{})
		fmt.Println(err, sim.Col[Health](w).Get(monster).HP)
	}
	// Output:
	// <nil> 2
	// <nil> 2
}

func TestBoltFliesThroughTheWorldThatItsShooterSees(t *testing.T) {
	for lag, want := range map[time.Duration]int32{0: 3, 300 * time.Millisecond: 2, time.Hour: 3} {
		g := orrerytest.Start(t, shootingRange())
		w, player := g.World(), g.Join("ada")
		monster := w.Spawn(sim.Position{X: 200, Y: -210}, motion.Round(8), motion.Velocity{Y: 300}, Health{HP: 3})
		g.Step(20)
		player.SetLag(lag)
		expect(t, "the answer", player.Command(Shoot{}), nil)
		for e := range sim.Join(sim.Col[Bolt](w)) {
			expect(t, "the lag", sim.Col[Bolt](w).Get(e).Lag, min(max(lag, time.Second/30), 400*time.Millisecond))
		}
		g.Step(15)
		expect(t, fmt.Sprint("health with a lag of ", lag), sim.Col[Health](w).Get(monster).HP, want)
	}
}
