package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// This file checks the declarations that say how to read what older builds of the game have saved.

func (d Declaration) isHistory() bool {
	return d.role == renamed || d.role == retired || d.role == migration || d.role == characterMigration
}

// addHistory adds the renamings, retirements and migrations. The present types must have been added.
func (g *Game) addHistory(compiler *schema.Compiler, all []Declaration) error {
	g.Catalogue.Renamed = map[string]string{}
	g.Catalogue.Retired = map[string]bool{}
	var mistakes []error
	for _, d := range all {
		if d.isHistory() {
			mistakes = append(mistakes, d.wrap(g.addHistoryEntry(compiler, d)))
		}
	}
	for _, d := range all {
		if d.role == renamed {
			mistakes = append(mistakes, d.wrap(g.checkRenaming(d.name)))
		}
	}
	return errors.Join(mistakes...)
}

func (g *Game) addHistoryEntry(compiler *schema.Compiler, d Declaration) error {
	c := &g.Catalogue
	switch {
	case d.role == migration:
		return g.addMigration(compiler, d)
	case d.role == characterMigration:
		return g.addCharacterMigration(d)
	case g.hasSavedType(d.name):
		return errors.New("the game has a type of that name; remove one of the two, give the new type another name, " +
			"or convert the old one with sim.Migrate")
	case d.role == retired:
		c.Retired[d.name] = true
	case c.Renamed[d.name] != "":
		return errors.New("it is renamed twice; remove one")
	default:
		c.Renamed[d.name] = d.names[0]
	}
	return nil
}

func (g *Game) addMigration(compiler *schema.Compiler, d Declaration) error {
	if d.migrate == nil {
		return errors.New("it has no function")
	}
	old, err := compiler.Compile(d.goType)
	if err != nil {
		return err
	}
	g.Catalogue.Migrations = append(g.Catalogue.Migrations, schema.Migration{Name: d.name, Old: old, Apply: d.migrate})
	return g.checkMigration(d.name, old)
}

// checkMigration refuses a migration whose old values could not be told from present ones. Types of
// several roles may share a name, and the migration may be meant for any of them.
func (g *Game) checkMigration(name string, old *schema.Type) error {
	differs := slices.ContainsFunc(g.Catalogue.Types, func(t schema.Named) bool {
		return t.Name == name && t.Family != schema.Commands && !t.Type.Layout().Same(old.Layout())
	})
	if differs || !g.hasSavedType(name) {
		return nil
	}
	return fmt.Errorf("%v is saved just as today's type of that name is, so it would never run; "+
		"give today's type a new name, and keep the migration under the old one", old.Go)
}

// checkRenaming follows a former name through its renamings. They must end at a type, a retirement
// or a migration.
func (g *Game) checkRenaming(name string) error {
	c := &g.Catalogue
	for range len(c.Renamed) + 1 {
		if next, renamedAgain := c.Renamed[name]; renamedAgain {
			name = next
			continue
		}
		migrated := slices.ContainsFunc(c.Migrations, func(m schema.Migration) bool { return m.Name == name })
		if g.hasStoredType(name) || c.Retired[name] || migrated {
			return nil
		}
		return fmt.Errorf("the game has no type named %q; the former name comes first, and the present one second", name)
	}
	return errors.New("its renamings go round in a circle; remove one")
}

// hasStoredType reports whether the game has a type of that name which a save or a recording may hold.
func (g *Game) hasStoredType(name string) bool {
	return slices.ContainsFunc(g.Catalogue.Types, func(t schema.Named) bool { return t.Name == name })
}

// hasSavedType is like hasStoredType, but leaves out commands, which only recordings hold.
func (g *Game) hasSavedType(name string) bool {
	return slices.ContainsFunc(g.Catalogue.Types, func(t schema.Named) bool {
		return t.Name == name && t.Family != schema.Commands
	})
}
