package rules

import (
	"errors"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// Reach is how far from a thing a player may stand and still handle it.
const Reach = 36

// ItemKind is a sort of thing that can be carried.
type ItemKind uint8

// The items, in the order of the catalogue.
const (
	Potion ItemKind = iota
	Bag
	Book
	Dagger
	Sword
	Runeblade
	Hat
	Helm
	Crown
	Cloak
	Gem
)

// slot is where an item is worn, if it can be.
type slot uint8

const (
	nowhere slot = iota
	hand
	head
	back
)

var catalogue = [...]struct {
	name, about   string
	slot          slot
	power, armour int
	worth         int // what the keeper pays for it
}{
	Potion:    {name: "potion", about: "A red potion. It heals 40.", worth: 5},
	Bag:       {name: "bag", about: "A leather bag. It holds anything, even bags.", worth: 5},
	Book:      {name: "book", about: "A book. Whoever holds it may write in it.", worth: 3},
	Dagger:    {name: "dagger", about: "A dagger. Power 4.", slot: hand, power: 4, worth: 2},
	Sword:     {name: "sword", about: "A steel sword. Power 10.", slot: hand, power: 10, worth: 40},
	Runeblade: {name: "runeblade", about: "A blade that hums. Power 18.", slot: hand, power: 18, worth: 120},
	Hat:       {name: "hat", about: "A pointed hat. Power 4.", slot: head, power: 4, worth: 25},
	Helm:      {name: "helm", about: "An iron helm. Armour 2.", slot: head, armour: 2, worth: 30},
	Crown:     {name: "crown", about: "The golem's crown. Power 4, armour 2.", slot: head, power: 4, armour: 2, worth: 90},
	Cloak:     {name: "cloak", about: "A thick cloak. Armour 1.", slot: back, armour: 1, worth: 20},
	Gem:       {name: "gem", about: "A gem. The quartermaster pays 35 gold for one.", worth: 35},
}

// Item is a thing that can be carried. It is a child of whoever or whatever holds it, and on the ground it has a
// position instead. The engine shows a child only to the player who holds it.
type Item struct{ Kind ItemKind }

// Locker is the child of a player that holds what they have left with the keeper.
type Locker struct{}

var itemTypes = sim.Types(
	sim.Enum[ItemKind](itemNames()...),
	sim.Component[Item]("item", sim.Replicated),
	sim.Component[Locker]("locker", sim.OwnerOnly),
)

func itemNames() (names []string) {
	for _, entry := range catalogue {
		names = append(names, entry.name)
	}
	return names
}

func kindOf(w *sim.World, item sim.Entity) ItemKind { return sim.Col[Item](w).Get(item).Kind }

func is(w *sim.World, e sim.Entity, kind ItemKind) bool {
	return sim.Col[Item](w).Has(e) && kindOf(w, e) == kind
}

func give(w *sim.World, hero sim.Entity, kind ItemKind) sim.Entity {
	return w.SpawnIn(hero, Item{kind})
}

// contents lists the items in something, however deep in bags. A player's do not include their locker's.
func contents(w *sim.World, holder sim.Entity) (items []sim.Entity) {
	for _, child := range w.Children(holder) {
		if sim.Col[Item](w).Has(child) {
			items = append(append(items, child), contents(w, child)...)
		}
	}
	return items
}

// holderOf returns the player or the locker that has an item, or else the outermost bag.
func holderOf(w *sim.World, e sim.Entity) sim.Entity {
	for sim.Col[Item](w).Has(e) && w.Parent(e) != 0 {
		e = w.Parent(e)
	}
	return e
}

// reach says why a player cannot handle something. Every verb starts here, since a client may name whatever it sees.
func reach(w *sim.World, player, e sim.Entity) error {
	switch {
	case able(w, player) != nil:
		return able(w, player)
	case sim.Col[Locker](w).Has(holderOf(w, e)) && w.Root(e) == player:
		return atCounter(w, player)
	case w.Root(e) == player:
		return nil
	case sim.Col[Hero](w).Has(w.Root(e)) && w.Root(e) != e:
		return errors.New("somebody else has it")
	case !sim.Col[sim.Position](w).Has(e) || w.Position(player).Distance(w.Position(e)) > Reach:
		return errors.New("it is too far away")
	case !motion.LineOfSight(w, w.Position(player), w.Position(e), e):
		return errors.New("there is a wall in the way")
	}
	return nil
}

// own is reach for the verbs that need one of the player's own items.
func own(w *sim.World, player, e sim.Entity) error {
	if err := reach(w, player, e); err != nil {
		return err
	}
	if !sim.Col[Item](w).Has(e) || w.Root(e) != player {
		return errors.New("you are not carrying that")
	}
	return nil
}
