// Package world is the tick: it takes an inbox, runs a game's code over one world's data, and hands out what came of
// it. It does no I/O, reads no clock and takes no lock. Package sim is its typed face.
package world

import (
	"math/rand/v2"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/frame"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Config is what tells one world of a game from another.
type Config struct {
	Kind *rules.Kind
	Key  string
	// Seed and Instance are a new world's. A restored one has its own in Snapshot.
	Seed, Instance uint64
	Snapshot       *tick.Snapshot
	// FirstID is the lowest id that this run may give an entity or a timer. Earlier runs may have shown those below it.
	FirstID uint64
	// Listened says which types of event go out in tick.Out.
	Listened func(reflect.Type) bool
	// Probe is told of each piece of game code as it starts, and of "" and nil if none follows at once. The call is never
	// changed afterwards. Probe may be nil.
	Probe func(name string, call *tick.Call)
}

// World is one running world. One goroutine at a time owns it. Its fields are hidden, since sim.World shares them.
type World struct {
	hot prefetch.List // The memory that its ticks usually touch.

	game     *rules.Game
	config   Config
	nameHash uint64

	// The state. Hash covers all but instance, pause and retained.
	instance   uint64
	tick       uint64
	date       int64
	paused     bool // by the game
	pause      operatorPause
	lastPost   uint64
	retained   bool // a durable post has brought it something
	table      *ecs.Table
	columns    []*ecs.Column // in the order of rules.columns
	random     *rand.PCG
	timers     timers
	roster     roster
	quarantine quarantine

	// What is known of the store. Both are nil in a world that has no use for them.
	ledger  *ledger
	sectors *sectors

	// What is known of the entities and timers that are not awake.
	absent absentees

	// What follows from the state.
	rand           *rand.Rand
	grid           *sector.Grid
	children       *ecs.Index[ecs.ID]
	indexes        []namedIndex
	scratch        map[reflect.Type]*scratch
	frames         *frame.Builder
	exposure       *ecs.Watch // of the columns that decide who sees an entity
	viewers        *ecs.Watch
	tickets, label *ecs.Watch
	digest         *digest
	predicting     ecs.Bitset // the players who have stamped an act with its tick

	// The tick in progress.
	running    running
	commanding commanding
	events     []queuedEvent
	chain      int         // One more than the place in events of the one that began the chain which is being handled, or 0.
	closing    *tick.Leave // how everyone will leave
	over       bool        // the world closes for good, and not just until the server is back
	idle       bool        // that is for lack of players
	finished   bool        // its match has a result
	handsOver  bool        // it is Unsaved, and goes on at another node
	out        tick.Out
}

// New restores a world, or makes an empty one whose first Step runs OnStart.
func New(game *rules.Game, config Config) *World {
	if config.Probe == nil {
		config.Probe = func(string, *tick.Call) {}
	}
	w := &World{game: game, config: config, instance: config.Instance, table: ecs.NewTable(), random: rand.NewPCG(config.Seed, config.Seed)}
	w.nameHash = hashOfWorld(w.ID())
	w.rand = rand.New(haltingSource{w})
	w.table.Mistake, w.table.KeyPanicked = w.Mistake, w.keyPanicked
	var visible []frame.Source
	for _, d := range game.Columns {
		column := w.table.NewColumn(d.Go)
		w.columns = append(w.columns, column)
		if d.Role == rules.Resource {
			d.Schema.Reset(column.Put(ecs.ResourceSlot))
		}
		if d.Visible() {
			visible = append(visible, w.sourceOf(d))
		}
	}
	parents := w.columns[parentColumn]
	w.grid = sector.NewGrid(config.Kind.SectorSize, w.columns[positionColumn], parents)
	w.children = ecs.NewIndex(parents, parentOf)
	w.frames = frame.NewBuilder(w.table, visible, config.Kind.RewindTicks())
	w.exposure = ecs.NewLateWatch(parents, w.columns[audienceColumn], w.columns[publicColumn], w.columns[watchingColumn])
	w.viewers = ecs.NewLateWatch(w.columns[viewerColumn], w.columns[watchingColumn])
	w.tickets, w.label = ecs.NewLateWatch(w.columns[queuedColumn]), ecs.NewLateWatch(w.columns[listingColumn])
	if !config.Kind.Unsaved {
		w.ledger = newLedger(w)
	}
	if config.Kind.Large {
		w.sectors = newSectors(config.Snapshot)
	}
	if config.Snapshot != nil {
		w.restore(config.Snapshot)
		w.config.Snapshot = nil
	}
	w.table.Resume(ecs.ID(config.FirstID))
	w.timers.lastID = max(w.timers.lastID, int64(config.FirstID)-1)
	return w
}

func (w *World) sourceOf(d *rules.Type) frame.Source {
	source := frame.Source{Column: w.columns[d.Column], Leaves: d.Leaves, OwnerOnly: d.Traits&rules.OwnerOnly != 0}
	if d.Column != exactColumn { // Its range is narrow on purpose, and clients do without it beyond that.
		source.Unsendable = func(slot ecs.Slot) { w.reportUnsendable(d, slot) }
	}
	return source
}

// Step runs one tick. The same state and inbox give the same next state, bit for bit.
func (w *World) Step(in tick.In) tick.Out {
	w.begin(in)
	w.takeOrders(in.Orders)
	w.take(in)
	w.fireTimers()
	w.runSystems()
	w.handleEvents()
	w.aimSpectators()
	w.sweep()
	w.keepExact()
	w.tendSectors()
	w.save()
	return w.publish()
}

func (w *World) begin(in tick.In) {
	w.table.StopIfHalted()
	w.tick++
	w.date = in.Date
	w.hearStore(in)
	w.takeSuspects(in.Posts)
	if w.tick == 1 {
		w.start()
	}
	if in.Stop && w.closing == nil {
		w.closing = &tick.Leave{Cause: tick.Stopped, Text: "the server is shutting down"}
		w.idle = in.Deserted
		w.over, w.handsOver = w.over || in.Deserted, w.ledger == nil && in.Flush > 0
	}
}

func (w *World) sweep() {
	w.table.Sweep()
	if !w.config.Kind.SeeAll { // or else only queries need it, and they catch it up
		w.grid.Settle()
	}
	w.children.Settle()
	for _, index := range w.indexes {
		index.Settle()
	}
}

// ID returns the world's name.
func (w *World) ID() tick.WorldID { return tick.WorldID{Kind: w.config.Kind.Name, Key: w.config.Key} }

// Kind returns the world's kind.
func (w *World) Kind() *rules.Kind { return w.config.Kind }

// Key tells the world from the others of its kind.
func (w *World) Key() string { return w.config.Key }

// haltingSource is the world's random state, as game code draws from it.
type haltingSource struct{ w *World }

func (s haltingSource) Uint64() uint64 {
	s.w.table.StopIfHalted()
	return s.w.random.Uint64()
}

// Rand returns the world's seeded source.
func (w *World) Rand() *rand.Rand { return w.rand }

// Grid returns the index of positions.
func (w *World) Grid() *sector.Grid { return w.grid }
