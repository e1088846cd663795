package sim_test

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func ExampleOnCommand() {
	type Trade struct {
		Sword sim.Entity
		Fee   int `orrery:"min=0"`
	}
	trade := sim.OnCommand(func(w *sim.World, player sim.Entity, t Trade) error {
		w.Destroy(t.Sword)
		purse := sim.Col[Purse](w).Mut(player)
		purse.Gold -= t.Fee
		if purse.Gold < 0 {
			return errors.New("you cannot pay the fee")
		}
		return nil
	})

	g := orrerytest.Start(example{}, gameWith(sim.Kind{Handlers: []sim.Handler{trade}}, sim.Command[Trade]("trade")))
	w, ann := g.World(), g.Join("ann")
	w.Add(ann.Entity(), Purse{Gold: 10})
	sword := w.SpawnIn(ann.Entity())
	fmt.Println(ann.Command(Trade{Sword: sword, Fee: 30}))
	fmt.Println(w.Alive(sword), sim.Col[Purse](w).Get(ann.Entity()))
	// Output:
	// you cannot pay the fee
	// true {10}
}

func ExampleKeepChanges() {
	type Pick struct{}
	pick := sim.OnCommand(func(w *sim.World, player sim.Entity, _ Pick) error {
		sim.Col[Purse](w).Mut(player).Gold--
		if w.Rand().IntN(100) > 0 {
			return sim.KeepChanges(errors.New("the lockpick breaks"))
		}
		return nil
	})

	g := orrerytest.Start(example{}, gameWith(sim.Kind{Handlers: []sim.Handler{pick}}, sim.Command[Pick]("pick")))
	w, ann := g.World(), g.Join("ann")
	w.Add(ann.Entity(), Purse{Gold: 10})
	fmt.Println(ann.Command(Pick{}), sim.Col[Purse](w).Get(ann.Entity()))
	// Output: the lockpick breaks {9}
}
