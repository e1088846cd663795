// Package orrerytest runs a game inside a test, with no socket and no clock. Players join, travel, send inputs and
// commands and read their views through the same code as on a server, and the test decides when each tick happens.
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
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

const matchPeriod = 250 * time.Millisecond

// Options says how a test's game starts.
type Options struct {
	// World is the one that is opened at the start, and stays open with nobody in it. By default it is of the game's
	// first kind, with the key "0".
	World sim.WorldID
	// Route chooses a player's world, as it does for a server. By default all go to World.
	Route func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	// Seed starts the worlds' randomness.
	Seed uint64
	// Date is when the game starts, by default the first moment of 2030 in UTC. Each tick moves it on.
	Date time.Time
}

// Game is a game under test, with all its worlds. They are saved as on a server, to a store in memory that answers at once.
type Game struct {
	t         testing.TB
	options   Options
	store     store.Store
	secrets   *rand.Rand
	clock     clock // of Options.World's ticks
	runs      uint64
	sessions  uint64
	lines     []*line
	events    []any
	posts     []tick.Post
	sent      int // posts from outside
	answerers map[reflect.Type]answerer

	// Of this run of the server.
	rules     *rules.Game
	codec     *wire.Codec
	archive   *repository.Repository
	directory *players.Directory
	firstID   sim.WorldID // Options.World, with its kind filled in
	first     *room       // the latest of Options.World
	rooms     []*room     // in order of opening
	jobs      []func()
	requests  []*request
	asked     int64 // requests of worlds
	matched   time.Time
}

// clock counts ticks, so that their rounding does not add up.
type clock struct {
	began       time.Time
	rate, ticks int
}

func (c clock) after(ticks int) time.Time {
	return c.began.Add(time.Duration(c.ticks+ticks) * time.Second / time.Duration(c.rate))
}

// Start makes a world of the game's first kind, and runs its first tick. A mistake in the game's declarations fails
// the test, and so does a panic, a mistake or a parked post in any later tick. The world then goes on as a server's would.
func Start(t testing.TB, rules sim.Game) *Game {
	t.Helper()
	return StartWith(t, rules, Options{})
}

// StartWith is [Start] with options.
func StartWith(t testing.TB, rules sim.Game, options Options) *Game {
	t.Helper()
	options.World.Key = cmp.Or(options.World.Key, "0")
	g := &Game{
		t: t, options: options, store: memory.New(), secrets: rand.New(rand.NewPCG(options.Seed, 0)),
		clock:     clock{began: cmp.Or(options.Date, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), rate: 1},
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

// World returns [Options.World], to arrange and inspect between ticks. Players see what was done after the next one.
// After [Game.Restart] or [Game.Crash], or if it has closed and been opened again, it is another, so ask again.
func (g *Game) World() *sim.World { return (*sim.World)(g.first.world) }

// Worlds returns the worlds that are running, in the order in which they opened.
func (g *Game) Worlds() (worlds []*sim.World) {
	for _, r := range g.rooms {
		if r.world != nil {
			worlds = append(worlds, (*sim.World)(r.world))
		}
	}
	return worlds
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

// Step runs a number of ticks of [Options.World], or lets their time pass if it has closed. The other worlds run the
// ticks that fall in that time. Unlike a server's, they all tick with nobody in them.
func (g *Game) Step(ticks int) {
	g.t.Helper()
	for ; ticks > 0 && g.directory != nil; ticks-- {
		g.directory.Sweep()
		g.match()
		g.settle()
		for _, r := range slices.Clone(g.rooms) {
			r.runUntil(g.clock.after(1))
		}
		g.clock.ticks++
		for _, l := range slices.Clone(g.lines) {
			l.tend()
		}
		g.settle()
	}
}

// Run runs the ticks of a length of time, rounded up.
func (g *Game) Run(d time.Duration) {
	g.t.Helper()
	g.Step(int(g.first.world.TicksIn(d)))
}

func (g *Game) match() {
	g.t.Helper()
	if g.now().Sub(g.matched) < matchPeriod {
		return
	}
	g.matched = g.now()
	for _, round := range g.directory.Rounds() {
		if err := round.Run(); err != nil {
			g.t.Errorf("the Match of the queue %q: %v", round.Queue.Name, err)
		}
		g.directory.Start(round)
	}
}

// Hash sums up the whole state of all the worlds. Two runs of the same test give the same hash, unless game code
// depends on something outside its world, such as the order of a map.
func (g *Game) Hash() uint64 {
	hash := g.first.world.Hash()
	for _, r := range g.rooms {
		if r != g.first && r.world != nil {
			hash = hash*31 + r.world.Hash()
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

func (g *Game) now() time.Time { return g.clock.after(0) }
