// Package orrerytest runs a game inside a test, with no socket and no clock. Its worlds are loaded, ticked,
// saved and closed by the same code as on a server, and its players join, travel, send commands and read
// their views as real clients do. The test decides when each tick happens.
package orrerytest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

// Options says how a test's game starts.
type Options struct {
	// World is opened at the start, and stays open with nobody in it. By default it is of the game's first
	// kind, with the key "0".
	World sim.WorldID
	// KeepAwake has every world tick even with nobody in it, which no server does. It is for tests that
	// arrange a world and step it without a player.
	KeepAwake bool
	// Route chooses a player's world, as it does for a server. By default all go to World.
	Route func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	// Seed starts the worlds' randomness.
	Seed uint64
	// Date is when the game starts. The default is the first moment of 2030 in UTC. Each tick moves it on.
	Date time.Time
}

// Game is a game under test, with all its worlds. They are saved as on a server, to a store in memory that
// answers at once.
type Game struct {
	t       testing.TB
	options Options
	store   store.Store
	secrets *rand.Rand
	clock   clock // It counts the ticks of Options.World.

	connections []*connection
	events      []any       // What Events has yet to return.
	posts       []tick.Post // What Posts has yet to return.
	answerers   map[reflect.Type]answerer

	// These number what the test makes.
	lastRun, lastSession, lastPost uint64

	// These belong to one run of the server.
	rules     *rules.Game
	executor  *scheduler.Manual
	server    *core.Core  // It is nil if the server could not be started.
	mainID    sim.WorldID // Options.World, with its kind filled in.
	main      *room.Room  // The latest room of Options.World.
	rooms     []*room.Room
	idle      map[*room.Room]idleState
	requests  []*request
	lastMatch time.Time
	toldIdle  bool // The test's log says that Options.World has gone idle.
}

// clock counts ticks, so that their rounding does not add up.
type clock struct {
	began       time.Time
	rate, ticks int
}

func (c clock) after(ticks int) time.Time {
	return c.began.Add(time.Duration(c.ticks+ticks) * time.Second / time.Duration(c.rate))
}

func (g *Game) now() time.Time { return g.clock.after(0) }

// Start makes a world of the game's first kind, and runs its first tick. A mistake in the game's declarations
// fails the test, and so does a panic, a mistake or a parked post in any later tick. The world then goes on as
// a server's would.
func Start(t testing.TB, rules sim.Game) *Game {
	t.Helper()
	return StartWith(t, rules, Options{})
}

// StartWith is [Start] with options.
func StartWith(t testing.TB, rules sim.Game, options Options) *Game {
	t.Helper()
	options.World.Key = cmp.Or(options.World.Key, "0")
	options.Date = cmp.Or(options.Date, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	g := &Game{
		t:         t,
		options:   options,
		store:     memory.New(),
		secrets:   rand.New(rand.NewPCG(options.Seed, 0)),
		clock:     clock{began: options.Date, rate: 1},
		answerers: map[reflect.Type]answerer{},
	}
	g.must(g.boot(rules))
	return g
}

func (g *Game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// World returns [Options.World], to arrange and inspect between ticks. Players see what was done after the
// next tick. The result is out of date after [Game.Restart] or [Game.Crash], and once the world has closed
// and been opened again.
func (g *Game) World() *sim.World { return (*sim.World)(g.main.World()) }

// Worlds returns the worlds that are running, in the order in which they opened.
func (g *Game) Worlds() (worlds []*sim.World) {
	for _, r := range g.running() {
		worlds = append(worlds, (*sim.World)(r.World()))
	}
	return worlds
}

// running returns the rooms that have started and not ended, oldest first.
func (g *Game) running() []*room.Room {
	g.rooms = slices.DeleteFunc(g.rooms, func(r *room.Room) bool {
		select {
		case <-r.Gone():
			return true
		default:
			return false
		}
	})
	return g.rooms
}

// Find returns a world, or nil if it is not running. An empty Key means "0".
func (g *Game) Find(id sim.WorldID) *sim.World {
	id.Key = cmp.Or(id.Key, "0")
	for _, w := range g.Worlds() {
		if w.ID() == id {
			return w
		}
	}
	return nil
}

// Hash sums up the whole state of all the worlds. Two runs of the same test give the same hash, unless game
// code depends on something outside its world, such as the order of a map.
func (g *Game) Hash() uint64 {
	hash := g.main.World().Hash()
	for _, r := range g.running() {
		if r != g.main {
			hash = hash*31 + r.World().Hash()
		}
	}
	return hash
}

// Events returns the events of type T that have been emitted since the last call for that type.
func Events[T any](g *Game) []T {
	var events []T
	for _, event := range extract[*T](&g.events, func(event any) any { return event }) {
		events = append(events, *event.(*T))
	}
	return events
}

// extract takes out of a list the items whose value is a T.
func extract[T, Item any](list *[]Item, valueOf func(Item) any) (taken []Item) {
	var kept []Item
	for _, item := range *list {
		if _, ok := valueOf(item).(T); ok {
			taken = append(taken, item)
		} else {
			kept = append(kept, item)
		}
	}
	*list = kept
	return taken
}
