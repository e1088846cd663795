package schema

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Family is a namespace of types. Two types may have the same name if they are in different
// families.
type Family string

// The families. An input is a component.
const (
	Components Family = "component"
	Resources  Family = "resource"
	Events     Family = "event"
	Commands   Family = "command"
)

// Catalogue lists the types that are stored, and how older ones became them.
type Catalogue struct {
	Types []Named
	// Renamed maps a type's former name to its next one, which may have been renamed in turn.
	Renamed map[string]string
	// Retired holds the names of types, such as "mana", and of fields, such as "score.bonus", that
	// are dropped on loading. It also holds kinds of world that are no longer served.
	Retired    map[string]bool
	Migrations []Migration
	// CharacterMigrations are in the order in which they run.
	CharacterMigrations []CharacterMigration
}

// Named is a declared type.
type Named struct {
	Family Family
	Name   string
	Type   *Type
}

// Migration turns what was saved under Name, as an Old, into other values.
type Migration struct {
	Name string
	Old  *Type
	// Apply takes a pointer to an Old, and returns structs, not pointers. It is game code, and may
	// panic.
	Apply func(old any) []any
}

// ID names a migration in an export, as in "purse {copper int64; silver int64}".
func (m Migration) ID() string { return m.Name + " " + m.Old.Layout().Signature() }

// CharacterMigration changes a whole character, once.
type CharacterMigration struct {
	Name string
	// Apply runs game code. It changes the character only if it returns nil.
	Apply func(character *tick.Character) error
}

// CharacterMigrationPrefix comes before the name in a character migration's ID.
const CharacterMigrationPrefix = "character "

// ID names a character migration in an export.
func (m CharacterMigration) ID() string { return CharacterMigrationPrefix + m.Name }

// HasCharacterMigration reports whether the game declares a character migration of that name.
func (c *Catalogue) HasCharacterMigration(name string) bool {
	return slices.ContainsFunc(c.CharacterMigrations, func(m CharacterMigration) bool { return m.Name == name })
}

// RetiresCharacterMigration reports whether the game has retired a character migration that an
// earlier build had.
func (c *Catalogue) RetiresCharacterMigration(name string) bool {
	return c.Retired[name] && !c.HasCharacterMigration(name)
}

// MigrationIDs returns the ID of every migration, of values and of characters.
func (c *Catalogue) MigrationIDs() (ids []string) {
	for _, m := range c.Migrations {
		ids = append(ids, m.ID())
	}
	for _, m := range c.CharacterMigrations {
		ids = append(ids, m.ID())
	}
	return ids
}
