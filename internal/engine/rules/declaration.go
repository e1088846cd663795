package rules

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Role is what a declared type is for.
type Role string

// The value of each role is the word that errors use for it.
const (
	Component Role = "component"
	Resource  Role = "resource"
	Input     Role = "input"
	Command   Role = "command"
	Message   Role = "message"
	Event     Role = "event"

	// Declarations with these roles do not become a Type.
	enum      Role = "enum"
	group     Role = "group"
	renamed   Role = "renamed"
	retired   Role = "retired"
	migration Role = "migration"

	characterMigration Role = "character migration"
)

// namespace returns the role under which names and Go types must be unique. Components, resources
// and inputs share one, because they are all stored in columns.
func (role Role) namespace() Role {
	if role == Resource || role == Input {
		return Component
	}
	return role
}

func (role Role) hasColumn() bool { return role.namespace() == Component }

// Trait is a set of options for a declared type.
type Trait uint8

// Package sim documents each trait under the same name.
const (
	Replicated Trait = 1 << iota
	OwnerOnly
	Transient
	Durable
	ForSpectators
)

// Movement marks a component whose value changes just because its entity moves, so that a world may
// save those changes less often. Only the engine's own components have it.
const Movement = ForSpectators << 1

// Declaration is one entry in a game's list of types, before it is checked. Its fields must stay
// unexported, because the public sim.Type is defined as this struct.
type Declaration struct {
	role    Role
	name    string
	goType  reflect.Type
	traits  Trait
	builtin bool

	names   []string            // An enum has the names of its values here, and a renaming its new name.
	members []Declaration       // Only a group has members.
	migrate func(old any) []any // Only a migration has this function.

	migrateCharacter func(*Game, *tick.Character) // Only a character migration has this function.
}

// Declare gives a struct type a role and a name.
func Declare(role Role, name string, goType reflect.Type, traits Trait) Declaration {
	return Declaration{role: role, name: name, goType: goType, traits: traits}
}

// DeclareEnum names the values of an integer type.
func DeclareEnum(goType reflect.Type, names []string) Declaration {
	return Declaration{role: enum, goType: goType, names: names}
}

// DeclareRenamed says that what was saved under one name now has another.
func DeclareRenamed(former, present string) Declaration {
	return Declaration{role: renamed, name: former, names: []string{present}}
}

// DeclareRetired says that what was saved under a name may be dropped.
func DeclareRetired(name string) Declaration { return Declaration{role: retired, name: name} }

// DeclareMigration says how to convert what was saved under a name. migrate is given a pointer to
// a value of the old type.
func DeclareMigration(name string, old reflect.Type, migrate func(old any) []any) Declaration {
	return Declaration{role: migration, name: name, goType: old, migrate: migrate}
}

// DeclareAll groups several declarations into one.
func DeclareAll(members []Declaration) Declaration { return Declaration{role: group, members: members} }

// flatten replaces each group with its members.
func flatten(declarations []Declaration) (flat []Declaration) {
	for _, d := range declarations {
		if d.role == group {
			flat = append(flat, flatten(d.members)...)
		} else {
			flat = append(flat, d)
		}
	}
	return flat
}

// asBuiltin returns copies of the declarations that are marked as the engine's own.
func asBuiltin(declarations []Declaration) (marked []Declaration) {
	for _, d := range declarations {
		d.builtin = true
		marked = append(marked, d)
	}
	return marked
}

// wrap adds to an error which declaration it is about. It returns nil for nil.
func (d Declaration) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("%s %q: %w", d.role, d.name, err)
	}
	return nil
}
