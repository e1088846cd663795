// Package rules checks what a game declares, and holds the result: its types, kinds of world,
// handlers and queues. It also answers the questions that need only those, such as whether a post
// could be handled where it is sent. It runs no game code and knows no running world.
//
// Package game fills it in from a sim.Game. That step cannot be here, because sim imports this package.
package rules

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Game is a game that has been checked and laid out for running. All of its worlds share it, so it
// must not change once its kinds and queues have been added.
type Game struct {
	Name      string
	Manifest  schema.Manifest  // Manifest lists the types that clients know.
	Catalogue schema.Catalogue // Catalogue lists the types that saves and recordings may hold.
	Kinds     []*Kind
	Queues    []*Queue

	// Columns holds the components, resources and inputs, with the built-in ones first.
	Columns []*Type
	// Inputs and Commands are in the manifest's order, so a client's type number indexes them.
	Inputs, Commands []*Type

	byGoType map[Role]map[reflect.Type]*Type // The outer key is a role's namespace.
}

// Builtins is what the engine adds to every game.
type Builtins struct {
	// These are the Go types of the fields that hold an entity, a timer and a world time.
	EntityTypes, TimerTypes []reflect.Type
	TimeType                reflect.Type

	// Columns become the first of Game.Columns, in this order.
	Columns []Declaration
	// Events have names that start with an underscore, which a game's own names cannot.
	Events []Declaration
}

// NewGame checks a game's name and types. Its error lists every mistake in them. It returns a Game
// even then, so that the caller can go on to find the mistakes in the kinds and queues.
func NewGame(name string, builtins Builtins, types []Declaration) (*Game, error) {
	g := &Game{Name: name, byGoType: map[Role]map[reflect.Type]*Type{}}
	g.Manifest = schema.Manifest{
		Inputs:   []schema.Entry{},
		Commands: []schema.Entry{},
		Messages: []schema.Entry{},
	}
	compiler := &schema.Compiler{
		Entities: builtins.EntityTypes,
		Time:     builtins.TimeType,
		Timers:   builtins.TimerTypes,
		Enums:    map[reflect.Type][]string{},
	}
	all := slices.Concat(asBuiltin(builtins.Columns), flatten(types), asBuiltin(builtins.Events))

	mistakes := []error{checkGameName(name)}
	for _, d := range all { // Enums come first, because any struct may use them.
		if d.role == enum {
			mistakes = append(mistakes, addEnum(compiler, d))
		}
	}
	for _, d := range all {
		if d.role == "" {
			mistakes = append(mistakes, errEmptyType)
		} else if d.role != enum && !d.isHistory() {
			mistakes = append(mistakes, d.wrap(g.addType(compiler, d)))
		}
	}
	mistakes = append(mistakes, g.addHistory(compiler, all))
	return g, errors.Join(mistakes...)
}

var errEmptyType = errors.New("Game.Types holds an empty sim.Type; make each with sim.Component or its like")

// Kind finds a kind by name. The empty name stands for the first kind.
func (g *Game) Kind(name string) (*Kind, error) {
	var names []string
	for _, k := range g.Kinds {
		if k.Name == name || name == "" {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("there is no kind of world named %q; the game has %s", name, strings.Join(names, ", "))
}

// Queue finds a queue by name, or returns nil.
func (g *Game) Queue(name string) *Queue {
	for _, q := range g.Queues {
		if q.Name == name {
			return q
		}
	}
	return nil
}

// Type finds the declaration of a Go type in a role. An input also counts as a component.
func (g *Game) Type(role Role, goType reflect.Type) (*Type, error) {
	t := g.byGoType[role.namespace()][goType]
	switch {
	case t == nil:
		title := strings.ToUpper(string(role[:1])) + string(role[1:])
		return nil, fmt.Errorf("%v is not a declared %s; add sim.%s[%v] to Game.Types", goType, role, title, goType)
	case (t.Role == Resource) != (role == Resource):
		return nil, fmt.Errorf("%v is declared as a %s, but used as a %s", goType, t.Role, role)
	}
	return t, nil
}

// MustType is like Type, but panics. It is for calls from game code, which cannot go on with a type
// that it never declared.
func (g *Game) MustType(role Role, goType reflect.Type) *Type {
	t, err := g.Type(role, goType)
	if err != nil {
		panic(err)
	}
	return t
}

// TypeOf is MustType for a pointer to a value.
func (g *Game) TypeOf(role Role, pointer any) *Type {
	return g.MustType(role, reflect.TypeOf(pointer).Elem())
}

// ColumnType finds a component, a resource or an input by its Go type, or returns nil.
func (g *Game) ColumnType(goType reflect.Type) *Type { return g.byGoType[Component][goType] }

// Declares returns an error unless goType is declared in a role.
func (g *Game) Declares(role Role, goType reflect.Type) error {
	_, err := g.Type(role, goType)
	return err
}

// Types lists the declared types of every role, in no order.
func (g *Game) Types() (types []*Type) {
	for _, namespace := range g.byGoType {
		types = slices.AppendSeq(types, maps.Values(namespace))
	}
	return types
}

// EventJSON takes a pointer to an event. It returns the event's name, and its value as an export writes it.
func (g *Game) EventJSON(event any) (name string, value []byte) {
	t := g.TypeOf(Event, event)
	return t.Name, t.Schema.AppendJSON(nil, reflect.ValueOf(event).UnsafePointer())
}

// Rewrite takes a pointer to a value, and returns a pointer to a copy in which change has replaced
// each entity, timer and world time that is not 0.
func (g *Game) Rewrite(role Role, value any, change func(of *schema.Type, n int64) int64) any {
	old := reflect.ValueOf(value).Elem()
	copied := reflect.New(old.Type())
	copied.Elem().Set(old)
	g.byGoType[role][old.Type()].Schema.Rewrite(copied.UnsafePointer(), change)
	return copied.Interface()
}
