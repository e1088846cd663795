package rules

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/sim"
)

// MaxItems is the most that a player carries, bags' contents included, and the most in their locker.
const MaxItems = 24

// No more than maxLitter items are dropped within litterRadius of each other, so no crowd can bury a world in them.
const (
	maxLitter    = 12
	litterRadius = 64
	sweptAfter   = 5 * time.Minute // in the hub; the wilds keep things for good
)

// PickUp is the command to take an item from the ground.
type PickUp struct{ Item sim.Entity }

// Drop is the command to leave an item on the ground.
type Drop struct{ Item sim.Entity }

// Put is the command to move an item into a bag, into the locker, or back to the player's own entity.
type Put struct{ Item, Into sim.Entity }

var carryTypes = sim.Types(sim.Command[PickUp]("pickUp"), sim.Command[Drop]("drop"), sim.Command[Put]("put"))

func pickUp(w *sim.World, player sim.Entity, p PickUp) error {
	if err := reach(w, player, p.Item); err != nil {
		return err
	}
	if !sim.Col[Item](w).Has(p.Item) || w.Parent(p.Item) != 0 {
		return errors.New("you cannot pick that up")
	}
	return stow(w, p.Item, player)
}

func drop(w *sim.World, player sim.Entity, d Drop) error {
	if err := own(w, player, d.Item); err != nil {
		return err
	}
	if countNear[Item](w, w.Position(player), litterRadius) >= maxLitter {
		return errors.New("there is no room on the ground here")
	}
	setDown(w, d.Item, sim.Position(w.Position(player)))
	if w.ID().Kind == HubKind {
		w.Add(d.Item, fading{At: w.Now().Add(sweptAfter)})
	}
	return nil
}

func put(w *sim.World, player sim.Entity, p Put) error {
	if err := cmp.Or(own(w, player, p.Item), reach(w, player, p.Into)); err != nil {
		return err
	}
	holds := p.Into == player || is(w, p.Into, Bag) || sim.Col[Locker](w).Has(p.Into)
	if !holds || w.Root(p.Into) != player {
		return errors.New("that is no bag of yours")
	}
	return stow(w, p.Item, p.Into)
}

func stow(w *sim.World, item, into sim.Entity) error {
	if holder := holderOf(w, into); holder != holderOf(w, item) {
		if err := roomFor(w, holder, 1+len(contents(w, item))); err != nil {
			return err
		}
	}
	if err := w.SetParent(item, into); err != nil { // such as a bag put into itself
		return err
	}
	takeOff(w, item)
	sim.Col[sim.Position](w).Remove(item)
	sim.Col[fading](w).Remove(item)
	return nil
}

func roomFor(w *sim.World, holder sim.Entity, items int) error {
	if len(contents(w, holder))+items > MaxItems {
		return fmt.Errorf("there is room for only %d things", MaxItems)
	}
	return nil
}

func setDown(w *sim.World, item sim.Entity, spot sim.Position) {
	takeOff(w, item)
	_ = w.SetParent(item, 0) // any item can be a root
	w.Add(item, spot)
}
