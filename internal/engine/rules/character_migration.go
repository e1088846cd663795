package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// DeclareCharacterMigration declares a change that is made once to each saved character. migrate
// runs game code, and may panic.
func DeclareCharacterMigration(name string, migrate func(*Game, *tick.Character)) Declaration {
	return Declaration{role: characterMigration, name: name, migrateCharacter: migrate}
}

func (g *Game) addCharacterMigration(d Declaration) error {
	switch {
	case d.migrateCharacter == nil:
		return errors.New("it has no function")
	case !isName(d.name):
		return errors.New("a name is up to 64 letters, digits and underscores, and starts with a letter")
	case g.Catalogue.HasCharacterMigration(d.name):
		return errors.New("it is declared twice; give each a name of its own")
	case g.hasSavedType(d.name):
		return errors.New("the game has a type of that name, so sim.Retired could not tell them apart; " +
			"give the newer of the two another name")
	}
	apply := func(character *tick.Character) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the character migration %q panicked: %v", d.name, cause)
			}
		}()
		d.migrateCharacter(g, character)
		return nil
	}
	g.Catalogue.CharacterMigrations = append(g.Catalogue.CharacterMigrations,
		schema.CharacterMigration{Name: d.name, Apply: apply})
	return nil
}

// ReplaceProvisionalIDs returns a character's entities with an id from newID in place of each
// provisional one, also in the fields that refer to it. It does not change its argument.
func (g *Game) ReplaceProvisionalIDs(entities []tick.Entity, newID func() uint64) []tick.Entity {
	var provisional []uint64
	for _, e := range entities {
		if e.ID >= tick.FirstProvisionalID {
			provisional = append(provisional, e.ID)
		}
	}
	if len(provisional) == 0 {
		return entities
	}
	slices.Sort(provisional)
	ids := map[uint64]uint64{}
	for _, id := range provisional {
		ids[id] = newID()
	}
	translate := func(of *schema.Type, n int64) int64 {
		if of.Kind == schema.Entity && n >= tick.FirstProvisionalID {
			return int64(ids[uint64(n)])
		}
		return n
	}
	replaced := make([]tick.Entity, len(entities))
	for i, old := range entities {
		// A migration cannot change a timer, so no timer holds a provisional id.
		e := tick.Entity{ID: cmp.Or(ids[old.ID], old.ID), Timers: old.Timers}
		for _, component := range old.Components {
			e.Components = append(e.Components, g.Rewrite(Component, component, translate))
		}
		replaced[i] = e
	}
	return replaced
}
