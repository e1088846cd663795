package sim_test

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func ExampleOnCreate() {
	handlers := []sim.Handler{
		sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Purse{Gold: 10}) }),
		sim.OnJoin(func(w *sim.World, player sim.Entity) { sim.Col[Purse](w).Mut(player).Gold++ }),
	}

	game := gameOf(sim.Kind{Persistent: true, Handlers: handlers})
	g := orrerytest.Start(example{}, game)
	g.Join("ann").Leave()
	if err := g.Restart(game, time.Hour); err != nil {
		panic(err)
	}
	ann := g.Join("ann")
	fmt.Println(sim.Col[Purse](g.World()).Get(ann.Entity())) // {12}
	// Output: {12}
}

func ExamplePostTo() {
	type Pay struct{ To sim.PlayerID }
	type Payment struct{ Gold int }
	types := sim.Types(sim.Command[Pay]("pay", sim.Durable), sim.Event[Payment]("payment", sim.Durable))
	pay := sim.OnCommand(func(w *sim.World, player sim.Entity, p Pay) error {
		purses := sim.Col[Purse](w)
		sim.PostTo(w, p.To, Payment{Gold: purses.Get(player).Gold})
		purses.Mut(player).Gold = 0
		return nil
	})
	receive := sim.OnPost(func(w *sim.World, player sim.Entity, p Payment) {
		sim.Col[Purse](w).Mut(player).Gold += p.Gold
	})
	refund := sim.OnReturn(func(w *sim.World, player sim.Entity, p Payment, _ sim.Undelivered) {
		sim.Col[Purse](w).Mut(player).Gold += p.Gold
	})

	create := sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Purse{Gold: 10}) })
	game := gameWith(sim.Kind{Handlers: []sim.Handler{create, pay, receive, refund}}, types)
	g := orrerytest.Start(example{}, game)
	g.Join("bob").Leave()
	ann := g.Join("ann")
	fmt.Println(ann.Command(Pay{To: "nobody"}))
	g.Step(1)
	fmt.Println(ann.Command(Pay{To: "bob"}), g.Crash(game, 0))
	ann, bob := g.Join("ann"), g.Join("bob")
	g.Step(1)
	fmt.Println(sim.Col[Purse](g.World()).Get(ann.Entity()), sim.Col[Purse](g.World()).Get(bob.Entity()))
	// Output:
	// <nil>
	// <nil> <nil>
	// {0} {20}
}

func ExamplePost() {
	g, w := start(example{}, sim.OnPost(func(w *sim.World, _ sim.Entity, n Note) { fmt.Println(w.ID(), n.Text) }))
	sim.Post(w, sim.WorldID{Kind: "yard", Key: "north"}, Note{"rain"})
	g.Post(Note{"sun"})
	g.Step(1)
	fmt.Println(orrerytest.Posts[Note](g)[0].World)
	// Output:
	// yard/0 sun
	// yard/north
}

func ExampleRenamed() {
	type Vitals struct {
		Life int64 `orrery:"was=HP"`
		Mana int   `orrery:"default=50"`
	}
	types := sim.Types(sim.Component[Vitals]("vitals"), sim.Renamed("stats", "vitals"), sim.Retired("stats.title"))

	g := orrerytest.Start(example{}, build(sim.Component[OldStats]("stats")))
	knight := g.World().Spawn(OldStats{HP: 7, Title: "sir"})
	fmt.Println(g.Restart(build(types), 0), sim.Col[Vitals](g.World()).Get(knight))
	// Output: <nil> {7 50}
}

func ExampleRetired() {
	g := orrerytest.Start(example{}, build(sim.Component[Poisoned]("poisoned")))
	g.World().Spawn(Poisoned{})
	fmt.Println(g.Restart(build(), 0) != nil)
	fmt.Println(g.Restart(build(sim.Retired("poisoned")), 0))
	// Output:
	// true
	// <nil>
}

func ExampleMigrate() {
	type OldPurse struct{ Silver, Copper int }
	migrate := sim.Migrate("purse", func(old OldPurse) []any {
		return []any{Purse{Gold: old.Silver/10 + old.Copper/100}}
	})

	g := orrerytest.Start(example{}, build(sim.Component[OldPurse]("purse")))
	chest := g.World().Spawn(OldPurse{Silver: 30, Copper: 200})
	fmt.Println(g.Restart(build(sim.Component[Purse]("purse"), migrate), 0), sim.Col[Purse](g.World()).Get(chest))
	// Output: <nil> {5}
}

func ExampleOnSector() {
	type Tree struct{}
	plant := sim.OnSector(func(w *sim.World, s sim.Sector, first bool) {
		if first {
			w.Spawn(Tree{}, sim.Position{X: s.Min.X + float64(w.Rand().IntN(256)), Y: s.Min.Y})
		}
	})
	place := sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, sim.Position{}) })
	forest := sim.Kind{Name: "forest", Large: true, Persistent: true, Handlers: []sim.Handler{plant, place}}

	g := orrerytest.Start(example{}, gameWith(forest, sim.Component[Tree]("tree")))
	ann, w := g.Join("ann"), g.World()
	g.Run(time.Second)
	w.Teleport(ann.Entity(), space.Vec{X: 1e6})
	g.Run(10 * time.Second)
	fmt.Println(sim.Col[Tree](w).Len(), w.Unloaded(space.Vec{}))
	// Output: 81 true
}

func ExampleMigrateCharacter() {
	type Bag struct{ Names sim.List[string] }
	type Item struct{ Name string }
	unpack := sim.MigrateCharacter("unpackBags", func(c *sim.SavedCharacter, player sim.Entity) {
		bag, _ := sim.TakeSaved[Bag](c, player)
		for _, name := range bag.Names.All() {
			c.SpawnIn(player, Item{Name: name})
		}
	})

	g := orrerytest.Start(example{}, build(sim.Component[Bag]("bag")))
	ann := g.Join("ann")
	g.World().Add(ann.Entity(), Bag{sim.ListOf("rope", "lamp")})
	ann.Leave()
	fmt.Println(g.Restart(build(sim.Component[Bag]("bag"), sim.Component[Item]("item"), unpack), 0))
	ann = g.Join("ann")
	for _, item := range g.World().Children(ann.Entity()) {
		fmt.Println(sim.Col[Item](g.World()).Get(item))
	}
	// Output:
	// <nil>
	// {rope}
	// {lamp}
}
