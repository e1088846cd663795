package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Type is a declared type that has been checked and compiled.
type Type struct {
	Role    Role
	Name    string
	Go      reflect.Type
	Traits  Trait
	Builtin bool // Builtin is set for the types that the engine adds to every game.

	Schema *schema.Type
	Leaves []schema.Leaf // Leaves is set only for the components and resources that clients see.
	Number int           // Number is the type's index in its list of the manifest, if it is in one.
	Column int           // Column is the type's index in Game.Columns, if it is there.
}

// Has reports whether the type has any of the given traits.
func (t *Type) Has(traits Trait) bool { return t.Traits&traits != 0 }

// Visible reports whether some client may see the component or resource.
func (t *Type) Visible() bool { return t.Has(Replicated | OwnerOnly) }

// storedFamilies holds the roles whose values may be written to a save or a recording.
var storedFamilies = map[Role]schema.Family{
	Component: schema.Components,
	Input:     schema.Components,
	Resource:  schema.Resources,
	Event:     schema.Events,
	Command:   schema.Commands,
}

// addType checks and compiles one struct, and adds it to every list in which it belongs.
func (g *Game) addType(compiler *schema.Compiler, d Declaration) (err error) {
	t := &Type{Role: d.role, Name: d.name, Go: d.goType, Traits: d.traits, Builtin: d.builtin}
	if err := g.checkUnique(t); err != nil {
		return err
	}
	// The type is registered even if it has mistakes, or its handlers would report it as undeclared.
	namespace := t.Role.namespace()
	if g.byGoType[namespace] == nil {
		g.byGoType[namespace] = map[reflect.Type]*Type{}
	}
	g.byGoType[namespace][t.Go] = t
	if err := t.checkTraits(); err != nil {
		return err
	}
	t.Schema, err = compiler.Compile(t.Go)
	if err != nil {
		return err
	}
	if family, stored := storedFamilies[t.Role]; stored {
		g.Catalogue.Types = append(g.Catalogue.Types, schema.Named{Family: family, Name: t.Name, Type: t.Schema})
	}
	g.addToManifest(t)
	if t.Role.hasColumn() {
		t.Column = len(g.Columns)
		g.Columns = append(g.Columns, t)
	}
	return nil
}

// addToManifest gives a type its number, if clients need to know it.
func (g *Game) addToManifest(t *Type) {
	var list *[]schema.Entry
	switch {
	case t.Role == Input:
		list = &g.Manifest.Inputs
		g.Inputs = append(g.Inputs, t)
	case t.Role == Command:
		list = &g.Manifest.Commands
		g.Commands = append(g.Commands, t)
	case t.Role == Message:
		list = &g.Manifest.Messages
	case t.Visible():
		list = &g.Manifest.Components
		t.Leaves = t.Schema.Leaves()
	default:
		return
	}
	t.Number = len(*list)
	*list = append(*list, schema.Entry{Name: t.Name, Resource: t.Role == Resource, Type: t.Schema})
}

// checkUnique refuses a bad name, and a name or a Go type that its namespace already has.
func (g *Game) checkUnique(t *Type) error {
	if !t.Builtin && !isName(t.Name) {
		return errors.New("a name is up to 64 letters, digits and underscores, and starts with a letter")
	}
	if t.Name == "id" && t.Role.hasColumn() {
		return errors.New("clients use that name for the entity's id; choose another")
	}
	namespace := g.byGoType[t.Role.namespace()]
	if other := namespace[t.Go]; other != nil {
		return fmt.Errorf("%v is already the %s %q; remove one, or give each a type of its own",
			t.Go, other.Role, other.Name)
	}
	for _, other := range namespace {
		if other.Name != t.Name {
			continue
		}
		if other.Builtin {
			return fmt.Errorf("every game has a built-in %s of that name; choose another", other.Role)
		}
		return fmt.Errorf("that is already the name of the %s %v; choose another", other.Role, other.Go)
	}
	return nil
}

func (t *Type) checkTraits() error {
	switch {
	case t.Role == Resource && t.Has(OwnerOnly):
		return errors.New("a resource has no owner; make it Replicated, or a component of the player")
	case t.Role.hasColumn() && t.Has(Durable):
		return errors.New("only events and commands can be Durable; this is saved anyway")
	case t.Role != Command && t.Has(ForSpectators):
		return errors.New("only a command can be ForSpectators")
	case !t.Role.hasColumn() && t.Has(^(Durable | ForSpectators)):
		return errors.New("only components and resources can be Replicated, OwnerOnly or Transient")
	case t.Has(Replicated) && t.Has(OwnerOnly):
		//nolint:staticcheck // The capital letter starts a Go name.
		return errors.New("Replicated shows it to all, and OwnerOnly to its owner alone; keep one")
	}
	return nil
}

func addEnum(c *schema.Compiler, d Declaration) error {
	last := len(d.names) - 1
	lastFits := reflect.ValueOf(last).Convert(d.goType).Convert(reflect.TypeFor[int]()).Int() == int64(last)
	distinctNames := len(slices.Compact(slices.Sorted(slices.Values(d.names))))
	switch {
	case d.goType.PkgPath() == "":
		return fmt.Errorf("enum %v: give it a type of its own, as in `type Team %v`", d.goType, d.goType)
	case c.Enums[d.goType] != nil:
		return fmt.Errorf("enum %v is declared twice; remove one", d.goType)
	case len(d.names) == 0 || distinctNames < len(d.names):
		return fmt.Errorf("enum %v: give each of its values a name of its own, in order from 0", d.goType)
	case !lastFits:
		return fmt.Errorf("enum %v has more names than it can hold; use a wider integer", d.goType)
	}
	c.Enums[d.goType] = d.names
	return nil
}
