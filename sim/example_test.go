package sim_test

import (
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// example stands in for the *testing.T that a test would pass.
type example struct{ testing.TB }

func (example) Helper()                           {}
func (example) Fatal(args ...any)                 { log.Panic(args...) }
func (example) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (example) Errorf(format string, args ...any) { log.Panicf(format, args...) }

func ExampleGame() {
	type Health struct{ HP int }
	type Heal struct {
		Amount int `orrery:"min=1,max=10"`
	}
	spawn := func(w *sim.World, player sim.Entity) { w.Add(player, Health{HP: 95}) }
	heal := func(w *sim.World, player sim.Entity, h Heal) error {
		health := sim.Col[Health](w)
		if health.Get(player).HP >= 100 {
			return errors.New("you are not hurt")
		}
		health.Mut(player).HP += h.Amount
		return nil
	}
	game := sim.Game{
		Name: "clinic",
		Types: []sim.Type{
			sim.Component[Health]("health", sim.Replicated),
			sim.Command[Heal]("heal"),
		},
		Worlds: []sim.Kind{{
			Name:     "ward",
			Handlers: []sim.Handler{sim.OnJoin(spawn), sim.OnCommand(heal)},
		}},
	}

	ann := orrerytest.Start(example{}, game).Join("ann")
	fmt.Println(ann.Command(Heal{Amount: 5}))
	fmt.Println(client.Get[Health](ann.View(), ann.Entity()))
	fmt.Println(ann.Command(Heal{Amount: 5}))
	// Output:
	// <nil>
	// {100} true
	// you are not hurt
}

func ExampleJoin() {
	regenerate := func(w *sim.World) {
		health, poisoned := sim.Col[Health](w), sim.Col[Poisoned](w)
		for e := range sim.Join(health, sim.Not(poisoned)) {
			if health.Get(e).HP < 100 {
				health.Mut(e).HP++
			}
		}
	}

	g, w := startKind(example{}, sim.Kind{Systems: []sim.System{regenerate}})
	well, ill := w.Spawn(Health{HP: 50}), w.Spawn(Health{HP: 50}, Poisoned{})
	g.Step(3)
	fmt.Println(sim.Col[Health](w).Get(well), sim.Col[Health](w).Get(ill))
	// Output: {53} {50}
}

func ExampleZip() {
	_, w := start(example{})
	e := w.Spawn(Purse{Gold: 1}, Team{Number: 10})
	for purse, team := range sim.Zip(sim.Col[Purse](w), sim.Col[Team](w)) {
		purse.Gold += team.Number
	}
	fmt.Println(sim.Col[Purse](w).Get(e))
	// Output: {11}
}

func ExampleIndexBy() {
	var byTeam = sim.IndexBy(func(t Team) int { return t.Number }) // in a game, a package variable

	_, w := start(example{})
	w.Spawn(Team{Number: 1})
	w.Spawn(Team{Number: 2})
	w.Spawn(Team{Number: 2})
	fmt.Println(len(byTeam.Find(w, 2)))
	// Output: 2
}

func ExampleRes() {
	_, w := start(example{})
	sim.MutRes[Round](w).Number++
	fmt.Println(sim.Res[Round](w))
	// Output: {2 warm-up}
}

func ExampleAfter() {
	ring := sim.OnTimer(func(w *sim.World, bell sim.Entity, n Note) {
		fmt.Println(n.Text)
		sim.After(w, bell, time.Second, n)
	})

	g, w := start(example{}, ring)
	bell := w.Spawn()
	sim.After(w, bell, time.Second, Note{Text: "dong"})
	g.Run(2 * time.Second)
	w.Destroy(bell)
	g.Run(2 * time.Second)
	// Output:
	// dong
	// dong
}

func ExampleEmit() {
	g, w := start(example{}, sim.OnEvent(func(_ *sim.World, n Note) { fmt.Println(n.Text) }))
	sim.Emit(w, Note{Text: "the gate has fallen"})
	g.Step(1)
	// Output: the gate has fallen
}

func ExampleWorld_SetParent() {
	_, w := start(example{})
	bag, sword := w.Spawn(), w.Spawn()
	fmt.Println(w.SetParent(sword, bag)) // <nil>
	fmt.Println(w.SetParent(bag, sword)) // it cannot be put inside itself
	w.Destroy(bag)
	fmt.Println(w.Alive(sword)) // false
	// Output:
	// <nil>
	// it cannot be put inside itself
	// false
}

func ExampleWorld_Within() {
	_, w := start(example{})
	w.Spawn(sim.Position{X: 30, Y: 40})
	fmt.Println(len(w.Within(space.Vec{}, 49)), len(w.Within(space.Vec{}, 50)))
	// Output: 0 1
}

func ExampleAudience() {
	g, w := start(example{})
	ann, bob := g.Join("ann"), g.Join("bob")

	trap := w.Spawn(Health{HP: 1}, sim.Audience{Groups: sim.ListOf("red")})
	w.Add(ann.Entity(), sim.Viewer{Groups: sim.ListOf("red")})
	g.Step(1)
	fmt.Println(ann.View().Has(trap), bob.View().Has(trap)) // true false
	// Output: true false
}

func ExampleSendNear() {
	shout := func(w *sim.World, player sim.Entity, n Note) error {
		sim.SendNear(w, player, 600, n, player) // to all but the sender
		return nil
	}

	g, _ := start(example{}, sim.OnCommand(shout), sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position{}) }))
	ann, bob := g.Join("ann"), g.Join("bob")
	_ = ann.Command(Note{Text: "hi"})
	fmt.Println(heard(ann), heard(bob))
	// Output: [] [hi]
}
