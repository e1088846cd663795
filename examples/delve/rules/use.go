package rules

import (
	"errors"

	"github.com/orrery/orrery/sim"
)

const potionHP = 40

// Use is the command to do the obvious with something: drink a potion, pull a lever, talk to a resident.
type Use struct{ Target sim.Entity }

var useTypes = sim.Command[Use]("use")

func use(w *sim.World, player sim.Entity, u Use) error {
	switch err := reach(w, player, u.Target); {
	case err != nil:
		return err
	case sim.Col[Fixture](w).Has(u.Target):
		return operate(w, player, u.Target)
	case sim.Col[Resident](w).Has(u.Target):
		return talk(w, player, u.Target)
	case is(w, u.Target, Potion):
		return drink(w, player, u.Target)
	}
	return errors.New("nothing happens")
}

func drink(w *sim.World, hero, potion sim.Entity) error {
	health := sim.Col[Health](w).Get(hero)
	healed := min(potionHP, health.Max-health.HP)
	if healed == 0 {
		return errors.New("you are not hurt")
	}
	changeHealth(w, hero, healed)
	w.Destroy(potion)
	return nil
}
