// Package rules is the harbour's game: sailors, what they carry, and an island far out.
package rules

import (
	"math"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	Rank uint8
	// Sailor is a player. Worn refers to an entity of the same character.
	Sailor struct {
		Name    string
		Rank    Rank
		Title   sim.Optional[string]
		Parcels sim.List[string]
		Worn    sim.Entity
	}
	Purse struct{ Coins int64 }
	Item  struct{ Name string }
	Palm  struct{ Carving string }
	Wake  struct{ Length float64 }
	// Errand is a promise, which can be taken back until its timer runs out.
	Errand struct{ Due sim.Timer }
	// Almanac is what a world remembers.
	Almanac struct {
		Year     int32 `orrery:"default=1815"`
		Bells    sim.List[string]
		Forecast string `orrery:"was=Weather"`
	}

	Pair struct {
		Name  string
		Count int16
	}
	// Sampler has a field of every kind.
	Sampler struct {
		On      bool
		Small   int8
		Whole   int
		Big     int64
		Huge    uint64
		Single  float32
		Double  float64
		Tenths  float64 `orrery:"step=0.1,min=-5,max=5"`
		Heading float64 `orrery:"step=0.25,angle"`
		Rank    Rank
		When    sim.Time
		Text    string `orrery:"max=40"`
		Some    sim.Optional[Pair]
		None    sim.Optional[Pair]
		Pairs   sim.List[Pair]
		Grid    [2][2]uint8
	}

	Verb uint8
	// Order is the command by which a sailor does most things.
	Order struct {
		Verb Verb
		Text string
	}
	Bell     struct{ Name string }
	Parcel   struct{ Name string }
	Entry    struct{ Text string }
	Question struct{ Day int }
	Forecast struct{ Text string }
)

const (
	Deckhand Rank = iota
	Mate
	Captain
)

const (
	Wait Verb = iota
	Sign
	Promote
	Give
	Log
	Moor
	CastOff
	Maroon
	Return
	Ask
	Race
	Sail
	Host
	Advertise
	Retire
	Ship
	Wonder
	Promise
	Recant
)

// Sample is what the lighthouse holds.
var Sample = Sampler{
	On: true, Small: -128, Whole: -999_999_999_999_999, Big: math.MinInt64, Huge: math.MaxUint64, Single: 0.25, Double: math.Pi,
	Tenths: 0.3, Heading: -1.5, Rank: Captain, When: 123456, Text: "héllo <b>世界</b> 🌍", Some: sim.Some(Pair{"some", -3}),
	Pairs: sim.ListOf(Pair{"a", 1}, Pair{"", 300}), Grid: [2][2]uint8{{1, 0}, {0, 255}},
}

var types = sim.Types(
	motion.Types(),
	sim.Enum[Rank]("deckhand", "mate", "captain"),
	sim.Enum[Verb]("wait", "sign", "promote", "give", "log", "moor", "castOff", "maroon", "return", "ask", "race", "sail",
		"host", "advertise", "retire", "ship", "wonder", "promise", "recant"),
	sim.Component[Sailor]("sailor", sim.Replicated),
	sim.Component[Purse]("purse", sim.OwnerOnly),
	sim.Component[Item]("item", sim.Replicated),
	sim.Component[Palm]("palm", sim.Replicated),
	sim.Component[Wake]("wake", sim.Transient),
	sim.Component[Errand]("errand"),
	sim.Component[Sampler]("sampler", sim.Replicated),
	sim.Resource[Almanac]("almanac", sim.Replicated),
	sim.Command[Order]("order", sim.Durable),
	sim.Command[Sampler]("echo", sim.ForSpectators),
	sim.Message[Sampler]("echo"),
	sim.Event[Bell]("bell"),
	sim.Event[Parcel]("parcel", sim.Durable),
	sim.Event[Entry]("entry", sim.Durable),
	sim.Event[Question]("question"),
	sim.Event[Forecast]("forecast"),
	sim.Renamed("wallet", "purse"),
	sim.Retired("parrot"),
	sim.Migrate("gold", func(old struct{ Pieces int32 }) []any { return []any{Purse{Coins: int64(old.Pieces)}} }),
)
