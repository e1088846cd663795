package world

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
)

// Rules is a game, checked and laid out for running. It is immutable, and all the game's worlds share it.
type Rules struct {
	Name      string
	Manifest  schema.Manifest
	Catalogue schema.Catalogue
	Kinds     []*Kind
	Queues    []*Queue

	columns  []*declared // components, resources and inputs
	inputs   []*declared // in the manifest's order
	commands []*declared
	byType   map[Role]map[reflect.Type]*declared
}

// declared is a compiled declaration.
type declared struct {
	Declaration
	schema *schema.Type
	leaves []schema.Leaf // if clients see it
	number int           // in its list of the manifest, if it is in one
	column int           // among Rules.columns, if it has one
}

// Builtins are the types that package sim defines and the engine must know.
type Builtins struct {
	Entity, Time, Timer        reflect.Type
	Position                   reflect.Type // laid out as space.Vec
	Audience, Viewer, IsPublic reflect.Type // the first two laid out as []string
	Watching, Queued, Matched  reflect.Type // laid out as ecs.ID, queued and tick.Match
	Origin                     reflect.Type
}

// The columns that every world has, in the order that declarations gives them.
const (
	positionColumn = iota
	parentColumn
	teleportsColumn
	clockColumn
	audienceColumn
	viewerColumn
	publicColumn
	watchingColumn
	queuedColumn
	matchedColumn
	standingColumn
	listingColumn
	originColumn
	exactColumn
)

func (b Builtins) declarations() []Declaration {
	return []Declaration{
		positionColumn:  Declare(Component, "position", b.Position, Replicated),
		parentColumn:    Declare(Component, "parent", reflect.TypeFor[Parent](), Replicated),
		teleportsColumn: Declare(Component, "teleports", reflect.TypeFor[teleports](), Replicated|Transient),
		clockColumn:     Declare(Resource, "clock", reflect.TypeFor[Clock](), Replicated|Transient),
		audienceColumn:  Declare(Component, "audience", b.Audience, 0),
		viewerColumn:    Declare(Component, "viewer", b.Viewer, 0),
		publicColumn:    Declare(Component, "public", b.IsPublic, 0),
		watchingColumn:  Declare(Component, "watching", b.Watching, OwnerOnly),
		queuedColumn:    Declare(Component, "queued", b.Queued, OwnerOnly),
		matchedColumn:   Declare(Component, "matched", b.Matched, 0),
		standingColumn:  Declare(Component, "standing", reflect.TypeFor[Standing](), 0),
		listingColumn:   Declare(Resource, "listing", reflect.TypeFor[listing](), 0),
		originColumn:    Declare(Component, "origin", b.Origin, Replicated|Transient),
		exactColumn:     Declare(Component, "exact", reflect.TypeFor[exact](), OwnerOnly|Transient),
	}
}

// engineEvents are the values that the engine keeps in timers that never fall due.
var engineEvents = []Declaration{
	Declare(Event, "_quarantined", reflect.TypeFor[Quarantined](), 0),
	Declare(Event, "_removal", reflect.TypeFor[target](), 0),
	Declare(Event, "_inheritedAudience", reflect.TypeFor[inheritedAudience](), 0),
}

// NewRules checks a game's types. Its error lists every mistake in them.
func NewRules(name string, builtins Builtins, types []Declaration) (*Rules, error) {
	r := &Rules{Name: name, byType: map[Role]map[reflect.Type]*declared{}}
	r.Manifest = schema.Manifest{Inputs: []schema.Entry{}, Commands: []schema.Entry{}, Messages: []schema.Entry{}}
	compiler := &schema.Compiler{
		Entities: []reflect.Type{builtins.Entity, reflect.TypeFor[ecs.ID]()},
		Time:     builtins.Time,
		Timers:   []reflect.Type{builtins.Timer, reflect.TypeFor[timerID]()},
		Enums:    map[reflect.Type][]string{},
	}
	var mistakes []error
	if name != "" && !isName(strings.ReplaceAll(name, "-", "_")) {
		mistakes = append(mistakes, fmt.Errorf("the game's name, %q, must be up to 64 letters, digits, hyphens and underscores, and start with a letter", name))
	}
	if name == "" {
		mistakes = append(mistakes, errors.New("the game has no name; set Game.Name"))
	}
	all := append(builtins.declarations(), flatten(types)...)
	all = append(all, engineEvents...)
	for _, d := range all {
		if d.role == enum {
			mistakes = append(mistakes, addEnum(compiler, d))
		}
	}
	for _, d := range all {
		if d.role == "" {
			mistakes = append(mistakes, errors.New("Game.Types holds an empty sim.Type; make each with sim.Component or its like"))
		} else if d.role != enum && !d.isHistory() {
			mistakes = append(mistakes, d.blame(r.add(compiler, d)))
		}
	}
	mistakes = append(mistakes, r.addHistory(compiler, all))
	return r, errors.Join(mistakes...)
}

func addEnum(c *schema.Compiler, d Declaration) error {
	last := reflect.ValueOf(len(d.names) - 1).Convert(d.goType).Convert(reflect.TypeFor[int]()).Int()
	switch {
	case d.goType.PkgPath() == "":
		return fmt.Errorf("enum %v: give it a type of its own, as in `type Team %v`", d.goType, d.goType)
	case c.Enums[d.goType] != nil:
		return fmt.Errorf("enum %v is declared twice; remove one", d.goType)
	case len(d.names) == 0 || len(slices.Compact(slices.Sorted(slices.Values(d.names)))) < len(d.names):
		return fmt.Errorf("enum %v: give each of its values a name of its own, in order from 0", d.goType)
	case int(last) != len(d.names)-1:
		return fmt.Errorf("enum %v has more names than it can hold; use a wider integer", d.goType)
	}
	c.Enums[d.goType] = d.names
	return nil
}

func (r *Rules) add(compiler *schema.Compiler, declaration Declaration) (err error) {
	d := &declared{Declaration: declaration}
	if err := r.checkUnique(d); err != nil {
		return err
	}
	if r.byType[d.role.family()] == nil {
		r.byType[d.role.family()] = map[reflect.Type]*declared{}
	}
	r.byType[d.role.family()][d.goType] = d
	if err := d.checkTraits(); err != nil {
		return err
	}
	d.schema, err = compiler.Compile(d.goType)
	if err != nil {
		return err
	}
	if family, stored := storedFamilies[d.role]; stored {
		r.Catalogue.Types = append(r.Catalogue.Types, schema.Named{Family: family, Name: d.name, Type: d.schema})
	}
	list := func(entries *[]schema.Entry) {
		d.number = len(*entries)
		*entries = append(*entries, schema.Entry{Name: d.name, Resource: d.role == Resource, Type: d.schema})
	}
	switch {
	case d.role == Input:
		list(&r.Manifest.Inputs)
		r.inputs = append(r.inputs, d)
	case d.role == Command:
		list(&r.Manifest.Commands)
		r.commands = append(r.commands, d)
	case d.role == Message:
		list(&r.Manifest.Messages)
	case d.visible():
		list(&r.Manifest.Components)
		d.leaves = d.schema.Leaves()
	}
	if d.role.family() == Component {
		d.column = len(r.columns)
		r.columns = append(r.columns, d)
	}
	return nil
}

func (d *declared) checkTraits() error {
	switch inColumn := d.role.family() == Component; {
	case d.role == Resource && d.traits&OwnerOnly != 0:
		return errors.New("a resource has no owner; make it Replicated, or a component of the player")
	case inColumn && d.traits&Durable != 0:
		return errors.New("only events and commands can be Durable; this is saved anyway")
	case d.role != Command && d.traits&ForSpectators != 0:
		return errors.New("only a command can be ForSpectators")
	case !inColumn && d.traits&^(Durable|ForSpectators) != 0:
		return errors.New("only components and resources can be Replicated, OwnerOnly or Transient")
	case d.traits&Replicated != 0 && d.traits&OwnerOnly != 0:
		return errors.New("Replicated shows it to all, and OwnerOnly to its owner alone; keep one") //nolint:staticcheck // a name
	}
	return nil
}

func (d Declaration) blame(err error) error {
	if err != nil {
		return fmt.Errorf("%s %q: %w", d.role, d.name, err)
	}
	return nil
}

func (d *declared) durable() bool { return d.traits&Durable != 0 }

func (d *declared) visible() bool { return d.traits&(Replicated|OwnerOnly) != 0 }

// family gives the roles that are stored in columns one name, since they share their names and Go types.
func (role Role) family() Role {
	if role == Resource || role == Input {
		return Component
	}
	return role
}

func (r *Rules) checkUnique(d *declared) error {
	isEngines := slices.ContainsFunc(engineEvents, func(own Declaration) bool { return own.goType == d.goType })
	if !isName(d.name) && !isEngines {
		return errors.New("a name is up to 64 letters, digits and underscores, and starts with a letter")
	}
	if d.name == "id" && d.role.family() == Component {
		return errors.New("clients use that name for the entity's id; choose another")
	}
	if other := r.byType[d.role.family()][d.goType]; other != nil {
		return fmt.Errorf("%v is already the %s %q; remove one, or give each a type of its own", d.goType, other.role, other.name)
	}
	for _, other := range r.byType[d.role.family()] {
		if other.name != d.name {
			continue
		}
		if other.role.family() == Component && other.column < builtinColumns {
			return fmt.Errorf("every game has a built-in %s of that name; choose another", other.role)
		}
		return fmt.Errorf("that is already the name of the %s %v; choose another", other.role, other.goType)
	}
	return nil
}

func isName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= 64 && strings.ContainsRune(letters, rune(name[0])) &&
		strings.Trim(name, letters+"0123456789_") == ""
}

// Declares reports whether goType is declared in a role.
func (r *Rules) Declares(role Role, goType reflect.Type) error {
	_, err := r.find(role, goType)
	return err
}

// find takes an input for a component.
func (r *Rules) find(role Role, goType reflect.Type) (*declared, error) {
	d := r.byType[role.family()][goType]
	switch {
	case d == nil:
		title := strings.ToUpper(string(role[:1])) + string(role[1:])
		return nil, fmt.Errorf("%v is not a declared %s; add sim.%s[%v] to Game.Types", goType, role, title, goType)
	case (d.role == Resource) != (role == Resource):
		return nil, fmt.Errorf("%v is declared as a %s, but used as a %s", goType, d.role, role)
	}
	return d, nil
}

// EventJSON returns the name of an event that is given by pointer, and the event as an export writes it.
func (r *Rules) EventJSON(event any) (name string, value []byte) {
	pointer := reflect.ValueOf(event)
	d := r.must(Event, pointer.Type().Elem())
	return d.name, d.schema.AppendJSON(nil, pointer.UnsafePointer())
}

// must is find for game code in a tick, which cannot go on with a type that it never declared.
func (r *Rules) must(role Role, goType reflect.Type) *declared {
	d, err := r.find(role, goType)
	if err != nil {
		panic(err)
	}
	return d
}
