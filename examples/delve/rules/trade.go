package rules

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// Buy is the command to buy one of the keeper's [Wares].
type Buy struct{ Kind ItemKind }

// Sell is the command to sell the keeper an item.
type Sell struct{ Item sim.Entity }

// Wares is the keeper's price list.
type Wares struct{ Offers sim.List[Offer] }

// Offer is a line of it.
type Offer struct {
	Kind  ItemKind
	Price int
}

var tradeTypes = sim.Types(
	sim.Command[Buy]("buy"),
	sim.Command[Sell]("sell"),
	sim.Component[Wares]("wares", sim.Replicated),
)

func stock() (wares Wares) {
	for _, kind := range []ItemKind{Potion, Bag, Book, Cloak, Hat, Helm, Sword} {
		wares.Offers = wares.Offers.Append(Offer{Kind: kind, Price: 2 * catalogue[kind].worth})
	}
	return wares
}

// atCounter refuses a player who is not with the keeper.
func atCounter(w *sim.World, player sim.Entity) error {
	here := w.Position(player)
	for keeper := range sim.Join(sim.Col[Wares](w)) {
		if there := w.Position(keeper); here.Distance(there) <= 2*Reach && motion.LineOfSight(w, here, there) {
			return nil
		}
	}
	return errors.New("see the quartermaster about that")
}

func buy(w *sim.World, player sim.Entity, b Buy) error {
	if err := cmp.Or(atCounter(w, player), roomFor(w, player, 1)); err != nil {
		return err
	}
	for _, offer := range stock().Offers.All() {
		if offer.Kind != b.Kind {
			continue
		}
		purse := sim.Col[Purse](w).Mut(player)
		if purse.Gold < offer.Price {
			return fmt.Errorf("that costs %d gold, and you have %d", offer.Price, purse.Gold)
		}
		purse.Gold -= offer.Price
		give(w, player, b.Kind)
		return nil
	}
	return errors.New("that is not for sale")
}

func sell(w *sim.World, player sim.Entity, s Sell) error {
	if err := cmp.Or(atCounter(w, player), own(w, player, s.Item)); err != nil {
		return err
	}
	if len(contents(w, s.Item)) > 0 {
		return errors.New("empty it first")
	}
	sim.Col[Purse](w).Mut(player).Gold += catalogue[kindOf(w, s.Item)].worth
	w.Destroy(s.Item)
	return nil
}
