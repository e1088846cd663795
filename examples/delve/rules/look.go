package rules

import (
	"fmt"
	"strings"

	"github.com/orrery/orrery/sim"
)

// Look is the command to have something described, in a [Notice].
type Look struct{ At sim.Entity }

var lookTypes = sim.Command[Look]("look")

func look(w *sim.World, player sim.Entity, l Look) error {
	sim.Send(w, player, Notice{describe(w, l.At)})
	return nil
}

func describe(w *sim.World, e sim.Entity) string {
	switch {
	case is(w, e, Bag):
		return fmt.Sprintf("%s Things inside: %d.", catalogue[Bag].about, len(contents(w, e)))
	case sim.Col[writing](w).Has(e):
		return fmt.Sprintf("“%s”, a book by %s.", nameOf(w, e), sim.Col[writing](w).Get(e).Author)
	case sim.Col[Item](w).Has(e):
		return catalogue[kindOf(w, e)].about
	case sim.Col[Hero](w).Has(e):
		words := []string{nameOf(w, e)}
		for _, item := range outfit(w, e) {
			words = append(words, "with a "+catalogue[kindOf(w, item)].name)
		}
		return strings.Join(words, ", ") + "."
	case sim.Col[Monster](w).Has(e):
		return bestiary[sim.Col[Monster](w).Get(e).Kind].about
	case sim.Col[Name](w).Has(e):
		return nameOf(w, e) + "."
	case sim.Col[Fixture](w).Has(e):
		return "Just the " + fixtureNames[sim.Col[Fixture](w).Get(e).Kind] + "."
	}
	return "Nothing of note."
}
