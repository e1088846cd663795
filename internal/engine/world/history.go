package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// storedFamilies holds the roles whose values may be written to a save or a recording.
var storedFamilies = map[Role]schema.Family{
	Component: schema.Components, Input: schema.Components, Resource: schema.Resources, Event: schema.Events, Command: schema.Commands,
}

// isHistory reports whether a declaration is about what older builds of the game have saved.
func (d Declaration) isHistory() bool {
	return d.role == renamed || d.role == retired || d.role == migration
}

// addHistory comes after the types of today.
func (r *Rules) addHistory(compiler *schema.Compiler, all []Declaration) error {
	c := &r.Catalogue
	c.Renamed, c.Retired = map[string]string{}, map[string]bool{}
	var mistakes []error
	for _, d := range all {
		var err error
		switch {
		case !d.isHistory():
		case d.role != migration && r.saves(d.name):
			err = errors.New("the game has a type of that name; remove one of the two, give the new type another name, " +
				"or convert the old one with sim.Migrate")
		case d.role == retired:
			c.Retired[d.name] = true
		case d.role == renamed && c.Renamed[d.name] != "":
			err = errors.New("it is renamed twice; remove one")
		case d.role == renamed:
			c.Renamed[d.name] = d.names[0]
		case d.migrate == nil:
			err = errors.New("it has no function")
		default:
			var old *schema.Type
			old, err = compiler.Compile(d.goType)
			if err == nil {
				c.Migrations = append(c.Migrations, schema.Migration{Name: d.name, Old: old, Apply: d.migrate})
				err = r.checkMigration(d.name, old)
			}
		}
		mistakes = append(mistakes, d.blame(err))
	}
	for _, d := range all {
		if d.role == renamed {
			mistakes = append(mistakes, d.blame(r.checkRenaming(d.name)))
		}
	}
	return errors.Join(mistakes...)
}

// checkMigration refuses a migration whose old values could not be told from today's. One name may be in several
// families, and the migration may be for any of them.
func (r *Rules) checkMigration(name string, old *schema.Type) error {
	differs := slices.ContainsFunc(r.Catalogue.Types, func(t schema.Named) bool {
		return t.Name == name && t.Family != schema.Commands && !t.Type.Layout().Same(old.Layout())
	})
	if differs || !r.saves(name) {
		return nil
	}
	return fmt.Errorf("%v is saved just as today's type of that name is, so it would never run; "+
		"give today's type a new name, and keep the migration under the old one", old.Go)
}

// checkRenaming follows a former name to the end of its chain.
func (r *Rules) checkRenaming(name string) error {
	c := &r.Catalogue
	for range len(c.Renamed) + 1 {
		next, again := c.Renamed[name]
		switch {
		case again:
			name = next
		case r.names(name) || c.Retired[name] || slices.ContainsFunc(c.Migrations, func(m schema.Migration) bool { return m.Name == name }):
			return nil
		default:
			return fmt.Errorf("the game has no type named %q; the former name comes first, and the present one second", name)
		}
	}
	return errors.New("its renamings go round in a circle; remove one")
}

// names reports whether the game has a stored type of a name.
func (r *Rules) names(name string) bool {
	return slices.ContainsFunc(r.Catalogue.Types, func(t schema.Named) bool { return t.Name == name })
}

// saves is names without the commands, which only recordings hold.
func (r *Rules) saves(name string) bool {
	return slices.ContainsFunc(r.Catalogue.Types, func(t schema.Named) bool { return t.Name == name && t.Family != schema.Commands })
}
