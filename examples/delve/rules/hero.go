package rules

import (
	"errors"
	"strings"
	"unicode"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// A hero's size, speed and health. Lengths are in the map's pixels, of which a tile has 16.
const (
	HeroRadius = 5
	heroSpeed  = 92
	heroHP     = 100
)

// Hero marks a player, or the bot that stands in for one.
type Hero struct {
	Colour uint8 // of their tunic
}

// Name is what a hero, a resident, a gate or a book is called.
type Name struct{ Text string }

// Purse holds the gold that a player has brought home.
type Purse struct{ Gold int }

// Rename is the command that changes a player's name.
type Rename struct {
	Name string `orrery:"max=20"`
}

var heroTypes = sim.Types(
	sim.Component[Hero]("hero", sim.Replicated),
	sim.Component[Name]("name", sim.Replicated),
	sim.Component[Purse]("purse", sim.OwnerOnly),
	sim.Command[Rename]("rename"),
)

var (
	colours = []string{"Red", "Amber", "Jade", "Teal", "Blue", "Violet", "Rose", "Grey"} // as in web/art/people.ts
	beasts  = []string{"Fox", "Wren", "Otter", "Hare", "Lynx", "Heron", "Badger", "Moth", "Stoat", "Owl"}
)

// createHero runs once for each player. All that it gives them is saved, and goes with them from world to world.
func createHero(w *sim.World, player sim.Entity) {
	colour := w.Rand().IntN(len(colours))
	w.Add(player, Hero{Colour: uint8(colour)}, Name{colours[colour] + " " + pick(w, beasts...)}, Purse{Gold: 20})
	wear(w, give(w, player, Dagger))
	for _, kind := range []ItemKind{Potion, Potion, Bag, Book} {
		give(w, player, kind)
	}
	w.SpawnIn(player, Locker{})
}

// arrive puts a hero on their feet at a spot, with nothing left of the last world's troubles.
func arrive(w *sim.World, hero sim.Entity, spot space.Vec) {
	w.Add(hero, Health{HP: heroHP, Max: heroHP}, motion.Round(HeroRadius), motion.Speed{Max: heroSpeed})
	w.Teleport(hero, spot)
	sim.Col[Delver](w).Remove(hero)
	sim.Col[sim.Watching](w).Remove(hero)
	for _, item := range contents(w, hero) {
		sim.Col[Loot](w).Remove(item)
	}
}

// able refuses one who has fallen or escaped, and now only watches.
func able(w *sim.World, hero sim.Entity) error {
	if !sim.Col[Health](w).Has(hero) {
		return errors.New("you can only watch now")
	}
	return nil
}

func nameOf(w *sim.World, e sim.Entity) string { return sim.Col[Name](w).Get(e).Text }

func rename(w *sim.World, player sim.Entity, r Rename) error {
	name := strings.Join(strings.Fields(r.Name), " ")
	switch {
	case !strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number) }):
		return errors.New("a name needs a letter or two")
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
		return errors.New("a name cannot have control characters") // some would reverse the text that follows it
	}
	w.Add(player, Name{name})
	return nil
}
