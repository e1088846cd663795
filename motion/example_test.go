package motion_test

import (
	"fmt"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func spawn(w *sim.World, player sim.Entity) {
	w.Add(player, sim.Position{}, motion.Round(8), motion.Speed{Max: 200})
}

func Example() {
	walls, err := space.NewMap(space.Rect(100, -50, 32, 100))
	if err != nil {
		panic(err)
	}
	game := sim.Game{
		Name:  "walk",
		Types: []sim.Type{motion.Types()},
		Worlds: []sim.Kind{{
			Name: "yard", Map: walls,
			Systems:  []sim.System{motion.Steer, motion.Move},
			Handlers: []sim.Handler{sim.OnJoin(spawn)},
		}},
	}

	g := orrerytest.Start(exampleT{}, game)
	player := g.Join("ada")
	player.Input(motion.Steering{X: 1})
	for range 3 {
		g.Step(6)
		fmt.Println(sim.Col[sim.Position](g.World()).Get(player.Entity()))
	}
	// Output:
	// {40 0}
	// {80 0}
	// {92 0}
}

func collect(w *sim.World, coin, player sim.Entity) {
	sim.Col[Score](w).Mut(player).Coins++
	w.Destroy(coin)
}

func ExampleOnContact() {
	g := orrerytest.Start(exampleT{}, newGame(nil, motion.OnContact[Coin, Score](collect)))
	w, player := g.World(), g.Join("ada")
	w.Spawn(Coin{}, sim.Position{X: 40}, motion.Round(4), motion.Sensor{})

	player.Input(motion.Steering{X: 1})
	g.Step(6)
	fmt.Println(sim.Col[Score](w).Get(player.Entity()).Coins)
	// Output: 1
}

func strike(w *sim.World, shot, target sim.Entity) {
	sim.Col[Health](w).Mut(target).HP--
	w.Destroy(shot)
}

func shatter(w *sim.World, hit motion.WallHit) {
	if sim.Col[Shot](w).Has(hit.Entity) {
		w.Destroy(hit.Entity)
	}
}

func ExampleWallHit() {
	g := orrerytest.Start(exampleT{}, newGame(nil, motion.OnContact[Shot, Health](strike), sim.OnEvent(shatter)))
	w := g.World()
	w.Spawn(sim.Position{X: 100}, motion.Box(4, 64), motion.Wall{})
	monster := w.Spawn(sim.Position{X: 200}, motion.Round(8), Health{HP: 3})
	shot := w.Spawn(Shot{}, sim.Position{}, motion.Round(1), motion.Sensor{}, motion.Velocity{X: 9000})

	g.Step(1)
	fmt.Println(w.Alive(shot), sim.Col[Health](w).Get(monster).HP)
	// Output: false 3
}

func ExampleRay() {
	w := orrerytest.Start(exampleT{}, newGame(nil)).World()
	shooter := w.Spawn(sim.Position{}, motion.Round(8), Health{HP: 3})
	w.Spawn(sim.Position{X: 100}, motion.Round(4), Coin{})
	monster := w.Spawn(sim.Position{X: 200}, motion.Round(8), Health{HP: 3})

	hit, ok := motion.Ray(w, space.Vec{}, space.Vec{X: 600}, shooter, sim.Col[Health](w).Has)
	fmt.Println(ok, hit.Entity == monster, hit.Distance)
	// Output: true true 192
}
