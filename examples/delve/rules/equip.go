package rules

import (
	"errors"

	"github.com/orrery/orrery/sim"
)

// Equip is the command to put an item on, in place of what is worn there, or to take it off.
type Equip struct {
	Item sim.Entity
	On   bool
}

// Worn marks an item that its holder wears.
type Worn struct{}

var equipTypes = sim.Types(sim.Command[Equip]("equip"), sim.Component[Worn]("worn", sim.Replicated))

func equip(w *sim.World, player sim.Entity, e Equip) error {
	if err := own(w, player, e.Item); err != nil {
		return err
	}
	where := catalogue[kindOf(w, e.Item)].slot
	if where == nowhere {
		return errors.New("that cannot be worn")
	}
	if err := stow(w, e.Item, player); err != nil || !e.On {
		return err
	}
	for _, other := range outfit(w, player) {
		if catalogue[kindOf(w, other)].slot == where {
			takeOff(w, other)
		}
	}
	wear(w, e.Item)
	return nil
}

// wear makes an item Public, which is all that it takes for others to see it.
func wear(w *sim.World, item sim.Entity) { w.Add(item, Worn{}, sim.Public{}) }

func takeOff(w *sim.World, item sim.Entity) {
	sim.Col[Worn](w).Remove(item)
	sim.Col[sim.Public](w).Remove(item)
}

func outfit(w *sim.World, e sim.Entity) (items []sim.Entity) {
	for _, child := range w.Children(e) {
		if sim.Col[Worn](w).Has(child) {
			items = append(items, child)
		}
	}
	return items
}

// bonuses adds up what somebody wears.
func bonuses(w *sim.World, e sim.Entity) (power, armour int) {
	for _, item := range outfit(w, e) {
		entry := catalogue[kindOf(w, item)]
		power, armour = power+entry.power, armour+entry.armour
	}
	return power, armour
}
