package sim_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/sim"
)

type (
	Colour uint8
	Node   struct{ Kids sim.List[Node] }
)

func bag[T any]() sim.Type { return sim.Component[T]("bag") }

func refusal(g sim.Game) string {
	_, err := game.Compile(g)
	return fmt.Sprint(err)
}

func refusalOf(declared ...sim.Type) string {
	g := gameOf(sim.Kind{})
	g.Types = append(g.Types, declared...)
	return refusal(g)
}

func TestBadFieldStopsTheStartNamingTypeFieldAndFix(t *testing.T) {
	type inner struct{ F []string }
	for _, c := range []struct {
		declared   sim.Type
		field, fix string
	}{
		{bag[struct{ F []sim.Entity }](), "F is a slice", "use sim.List[sim.Entity]"},
		{bag[struct{ F map[int]int }](), "F is a map", "use a sim.List"},
		{bag[struct{ F *int }](), "F is a pointer", "use sim.Optional[int]"},
		{bag[struct{ F func() }](), "F is a func()", "use numbers"},
		{bag[struct{ F any }](), "F is a interface", "use numbers"},
		{bag[struct{ F uintptr }](), "F is a uintptr", "use numbers"},
		{bag[struct{ F time.Time }](), "F is a time.Time", "use sim.Time"},
		{bag[struct{ f int }](), "f is unexported", "capital letter"},
		{bag[struct{ F [0]int }](), "F is an array of length 0", "remove it"},
		{bag[struct{ F sim.List[struct{}] }](), "F is a list of empty structs", "use a number"},
		{bag[struct{ In sim.Optional[[2]inner] }](), "In.F is a slice", "use sim.List[string]"},
		{bag[struct{ HP, Hp int }](), `Hp is "hp" to clients`, "rename one"},
		{bag[Node](), "Kids contains its own type", "SetParent"},
	} {
		mentions(t, refusalOf(c.declared), `component "bag": field `+c.field, c.fix)
	}
}

func TestBadDeclarationStopsTheStartNamingTheFix(t *testing.T) {
	type fresh struct{}
	many := make([]string, 257)
	for i := range many {
		many[i] = fmt.Sprint("c", i)
	}
	for want, declared := range map[string]sim.Type{
		`component "bag": int is not a struct; wrap it`:                 bag[int](),
		`is not a struct; wrap it in one, as in struct{ Value sim.List`: bag[sim.List[int]](),
		`holds 5000 values, and the most is 4096; use a sim.List`:       bag[struct{ F [5000]int }](),
		`sim_test.Health is already the component "health"; remove`:     bag[Health](),
		`sim_test.Round is already the resource "round"; remove`:        bag[Round](),
		`input "position": every game has a built-in component of that`: sim.Input[fresh]("position"),
		`resource "clock": every game has a built-in resource of that`:  sim.Resource[fresh]("clock"),
		`input "health": that is already the name of the component`:     sim.Input[fresh]("health"),
		`command "note": that is already the name of the command`:       sim.Command[fresh]("note"),
		`event "two words": a name is up to 64 letters`:                 sim.Event[fresh]("two words"),
		`message "": a name is up to 64 letters`:                        sim.Message[fresh](""),
		`component "id": clients use that name`:                         sim.Component[fresh]("id"),
		`resource "r": a resource has no owner; make it Replicated`:     sim.Resource[fresh]("r", sim.OwnerOnly),
		`component "c": Replicated shows it to all, and OwnerOnly`:      sim.Component[fresh]("c", sim.Replicated, sim.OwnerOnly),
		`an empty sim.Type; make each with sim.Component`:               {},
		`enum uint8: give it a type of its own`:                         sim.Enum[uint8]("a"),
		`enum sim_test.Colour: give each of its values a name`:          sim.Enum[Colour]("red", "red"),
		`a name of its own, in order from 0`:                            sim.Enum[Colour](),
		`enum sim_test.Colour has more names than it can hold`:          sim.Enum[Colour](many...),
		`enum sim_test.Colour is declared twice; remove one`:            sim.Types(sim.Enum[Colour]("a"), sim.Enum[Colour]("a")),
	} {
		mentions(t, refusalOf(declared), want)
	}
}

func TestBadKindStopsTheStartNamingTheFix(t *testing.T) {
	note := sim.OnCommand(func(*sim.World, sim.Entity, Note) error { return nil })
	for want, kind := range map[string]sim.Kind{
		"TickRate is 121; use 1 to 120":     {TickRate: 121},
		"MaxPlayers is -1; use 0":           {MaxPlayers: -1},
		"SectorSize is NaN; use a positive": {SectorSize: math.NaN()},
		"ViewRadius is 9; use 1 to 8":       {ViewRadius: 9},
		"Linger is -1s; use a positive":     {Linger: -time.Second},
		"Systems[0] is nil":                 {Systems: []sim.System{nil}},
		"Handlers[0] has no function":       {Handlers: []sim.Handler{sim.OnJoin(nil)}},
		"sim_test.Note has two handlers":    {Handlers: []sim.Handler{note, note}},
		"add sim.Event[sim_test.Team] to":   {Handlers: []sim.Handler{sim.OnEvent(func(*sim.World, Team) {})}},
	} {
		kind.Name = "yard"
		mentions(t, refusal(sim.Game{Name: "test", Types: []sim.Type{types}, Worlds: []sim.Kind{kind}}), `world "yard": `, want)
	}
	mentions(t, refusal(sim.Game{Worlds: []sim.Kind{{}, {Name: "a"}, {Name: "a"}}}), "its name must be", "two kinds have this name")
}

func TestEveryMistakeIsListedAtOnce(t *testing.T) {
	lines := strings.Split(refusal(sim.Game{Types: []sim.Type{bag[int]()}}), "\n")
	same(t, "mistakes", len(lines), 3)
	mentions(t, strings.Join(lines, " "), "set Game.Name", "wrap it", "add one to Game.Worlds")
}

func TestEnumMayBeDeclaredAfterItsUse(t *testing.T) {
	type paint struct {
		Colour Colour `orrery:"default=green"`
	}
	same(t, "the error", refusalOf(bag[paint](), sim.Enum[Colour]("red", "green")), "<nil>")
}
