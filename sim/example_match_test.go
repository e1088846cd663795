package sim_test

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// A character goes to the match and comes home, so a score that is kept is one of its components.
func ExampleFinish() {
	type (
		Play   struct{}
		TimeUp struct{}
		Result struct{ Survivors int }
		Career struct{ Raids int }
	)
	create := sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Career{}) })
	play := sim.OnCommand(func(w *sim.World, player sim.Entity, _ Play) error {
		return w.Enqueue("solo", sim.Ticket{}, player)
	})
	begin := sim.OnStart(func(w *sim.World) { sim.After(w, 0, time.Minute, TimeUp{}) })
	end := sim.OnTimer(func(w *sim.World, _ sim.Entity, _ TimeUp) {
		for _, player := range w.Players() {
			sim.Col[Career](w).Mut(player).Raids++
		}
		sim.Finish(w, Result{Survivors: len(w.Players())})
	})
	game := sim.Game{
		Name: "raids",
		Types: []sim.Type{
			sim.Command[Play]("play"), sim.Event[TimeUp]("timeUp"), sim.Event[Result]("result", sim.Durable),
			sim.Component[Career]("career", sim.Replicated),
		},
		Worlds: []sim.Kind{
			{Name: "lobby", Handlers: []sim.Handler{create, play}},
			{Name: "raid", Handlers: []sim.Handler{begin, end}},
		},
		Queues: []sim.Queue{{Name: "solo", Kind: "raid", Min: 1}},
	}

	g := orrerytest.Start(example{}, game)
	ann := g.Join("ann")
	ann.Send(Play{})
	g.Run(62 * time.Second)
	career, _ := client.Get[Career](ann.View(), ann.Entity())
	fmt.Printf("%+v in %v\n", career, ann.World().ID())
	// Output: {Raids:1} in lobby/0
}
