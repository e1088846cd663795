package sim_test

import (
	"context"
	"fmt"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func ExampleWorld_Travel() {
	type Descend struct{}
	descend := sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Descend) error {
		return w.Travel(sim.WorldID{Kind: "arena", Key: "cellar"}, w.Players()...)
	})
	explain := sim.OnTravelFailed(func(w *sim.World, party []sim.Entity, reason error) {
		fmt.Println(len(party), "stay in", w.ID(), "because", reason)
	})

	game := towns(handlers(descend, explain), sim.Kind{MaxPlayers: 1})
	game.Types = append(game.Types, sim.Command[Descend]("descend"))
	g := orrerytest.Start(example{}, game)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Send(Descend{})
	g.Run(time.Second)
	bob.Leave()
	ann.Send(Descend{})
	g.Run(time.Second)
	fmt.Println(ann.View().World())
	// Output:
	// 2 stay in town/0 because the world is full: the most players that it takes is 1
	// arena/cellar
}

func ExampleQueue() {
	type Play struct{}
	type Yield struct{}
	type Result struct{ Loser sim.PlayerID }
	play := sim.OnCommand(func(w *sim.World, player sim.Entity, _ Play) error {
		return w.Enqueue("duel", sim.Ticket{}, player)
	})
	yield := sim.OnCommand(func(w *sim.World, player sim.Entity, _ Yield) error {
		sim.Finish(w, Result{Loser: w.PlayerID(player)})
		return nil
	})
	game := sim.Game{
		Name: "duels",
		Types: []sim.Type{
			sim.Command[Play]("play"), sim.Command[Yield]("yield"),
			sim.Event[Result]("result", sim.Durable), sim.Message[Result]("result"),
		},
		Worlds: []sim.Kind{
			{Name: "hub", Persistent: true, MaxPlayers: 100, Copies: true, Handlers: []sim.Handler{play}},
			{Name: "ring", Handlers: []sim.Handler{yield}},
		},
		Queues: []sim.Queue{{Name: "duel", Kind: "ring", Min: 2}},
	}

	g := orrerytest.Start(example{}, game)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Send(Play{})
	bob.Send(Play{})
	g.Run(time.Second)
	fmt.Println(ann.World().ID().Kind) // ring
	bob.Send(Yield{})
	g.Run(time.Second)
	fmt.Println(ann.World().ID().Kind, orrerytest.Events[Result](g)) // hub [{bob}]
	// Output:
	// ring
	// hub [{bob}]
}

func ExamplePrivate() {
	route := func(_ context.Context, login sim.Login) (sim.WorldID, error) {
		if code := login.Params["code"]; code != "" {
			return sim.Invited(code), nil
		}
		return sim.Private("arena"), nil
	}

	g := orrerytest.StartWith(example{}, towns(sim.Kind{}, sim.Kind{}), orrerytest.Options{Route: route})
	w := g.Join("ann").World()
	_, err := g.TryJoin(sim.Login{Player: "bob", Params: map[string]string{"code": w.Invitation()}})
	fmt.Println(len(w.Players()), err)
	// Output: 2 <nil>
}

func ExampleOnSpectate() {
	follow := sim.OnSpectate(func(w *sim.World, spectator sim.Entity) {
		w.Add(spectator, sim.Watching{Target: w.PlayerEntity("bob")})
	})

	g, w := startKind(example{}, sim.Kind{MaxSpectators: 10, Handlers: []sim.Handler{follow}})
	g.Join("ann")
	bob := g.Join("bob")
	w.Add(bob.Entity(), sim.Position{X: 5000})
	eye, err := g.TryJoin(sim.Login{Player: "eye", Spectator: true})
	fmt.Println(eye.View().Has(bob.Entity()), err)
	// Output: true <nil>
}

func ExampleRequest() {
	ask := sim.OnJoin(func(w *sim.World, player sim.Entity) {
		sim.Request(w, player, 5*time.Second, Ask{Item: "sword"})
	})
	hear := sim.OnReply(func(_ *sim.World, _ sim.Entity, a Ask, p Price, err error) {
		fmt.Println(a.Item, p.Gold, err)
	})

	g := orrerytest.Start(example{}, gameWith(handlers(ask, hear), sim.Event[Ask]("ask"), sim.Event[Price]("price")))
	orrerytest.Answer(g, func(context.Context, sim.WorldID, Ask) (Price, error) { return Price{Gold: 30}, nil })
	g.Join("ann")
	g.Step(1)
	// Output: sword 30 <nil>
}

func ExampleWorld_Connected() {
	g, w := start(example{})
	ann := g.Join("ann")
	ann.Drop()
	g.Run(10 * time.Second)
	fmt.Println(w.Connected(ann.Entity()))                  // false
	fmt.Println(ann.Reconnect(), w.Connected(ann.Entity())) // <nil> true
	// Output:
	// false
	// <nil> true
}
