// Package orrerytest runs a game inside a test, with no socket and no clock. Players join, send inputs and commands
// and read their views through the same code as on a server, and the test decides when each tick happens.
package orrerytest

import (
	"cmp"
	"context"
	"reflect"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/archive"
	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/replicate"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// Options says which world a test runs.
type Options struct {
	// World is by default the game's first kind, with the key "0".
	World sim.WorldID
	// Seed starts the world's randomness.
	Seed uint64
	// Date is when the world starts, by default the first moment of 2030 in UTC. Each tick moves it on.
	Date time.Time
}

// Game is one world of a game under test. It is saved as on a server, to a store in memory that answers at once.
type Game struct {
	t       testing.TB
	kind    *world.Kind
	options Options
	store   store.Store
	elapsed time.Duration // before this run
	runs    uint64
	players []*Player // by seat, from 1
	events  []any
	posts   []tick.Post
	sent    int // posts from outside

	// Of this run.
	rules   *world.Rules
	archive *archive.Archive
	saves   *archive.World // nil in an Unsaved world
	world   *world.World
	inbox   *host.Inbox
	stream  *replicate.Stream
	ticks   int
	closed  bool
}

// Start makes a world of the game's first kind, and runs its first tick. A mistake in the game's declarations, or
// later in a tick, fails the test.
func Start(t testing.TB, rules sim.Game) *Game {
	t.Helper()
	return StartWith(t, rules, Options{})
}

// StartWith is [Start] with options.
func StartWith(t testing.TB, rules sim.Game, options Options) *Game {
	t.Helper()
	options.World.Key = cmp.Or(options.World.Key, "0")
	options.Date = cmp.Or(options.Date, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	g := &Game{t: t, options: options, store: store.NewMemory()}
	g.must(g.open(rules))
	return g
}

// open starts a run of the world, from its save if it has one.
func (g *Game) open(rules sim.Game) error {
	g.t.Helper()
	compiled, err := game.Compile(rules)
	if err != nil {
		return err
	}
	kind, err := compiled.Kind(g.options.World.Kind)
	if err != nil {
		return err
	}
	opened, err := archive.Open(context.Background(), compiled, g.store)
	if err != nil {
		return err
	}
	g.runs++
	config := world.Config{
		Kind: kind, Key: g.options.World.Key, Seed: g.options.Seed, Instance: g.runs, Listened: func(reflect.Type) bool { return true },
	}
	var saves *archive.World
	if !kind.Unsaved {
		if saves, config.Snapshot, err = opened.Load(context.Background(), kind, config.Key); err != nil {
			return err
		}
	}
	g.archive, g.saves = opened, saves
	g.rules, g.kind, g.world, g.inbox, g.ticks, g.closed = compiled, kind, world.New(compiled, config), &host.Inbox{}, 0, false
	g.stream = replicate.NewStream(&compiled.Manifest, wire.NewCodec(&compiled.Manifest), kind.Side(),
		func(seat tick.Seat) replicate.Client { return (*line)(g.players[seat-1]) })
	g.fetchPosts(0, "")
	g.Step(1)
	return nil
}

func (g *Game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// World returns the world, to arrange and inspect between ticks. Players see what was done after the next one.
// After [Game.Restart] or [Game.Crash] it is another, so ask again.
func (g *Game) World() *sim.World { return (*sim.World)(g.world) }

// Step runs a number of ticks. A world that has closed runs no more.
func (g *Game) Step(ticks int) {
	g.t.Helper()
	for ; ticks > 0 && !g.closed; ticks-- {
		out := g.world.Step(g.inbox.Take(g.now().UnixMilli()))
		g.ticks++
		for _, mistake := range out.Mistakes {
			g.t.Errorf("tick %d: %s", out.Tick, mistake)
		}
		g.events, g.closed = append(g.events, out.Events...), out.Closed
		g.stream.Apply(&out)
		g.stream.Flush()
		g.world.Reuse(out.Frame)
		g.keep(&out)
		for _, p := range g.players {
			p.tend()
		}
	}
}

// Run runs the ticks of a length of time, rounded up.
func (g *Game) Run(d time.Duration) {
	g.t.Helper()
	g.Step(int(g.world.TicksIn(d)))
}

// Hash sums up the world's whole state. Two runs of the same test give the same hash, unless game code depends on
// something outside the world, such as the order of a map.
func (g *Game) Hash() uint64 { return g.world.Hash() }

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

func (g *Game) now() time.Time {
	return g.options.Date.Add(g.elapsed + time.Duration(g.ticks)*time.Second/time.Duration(g.kind.TickRate))
}
