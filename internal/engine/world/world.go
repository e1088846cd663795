// Package world is the tick: it takes an inbox, runs a game's code over one world's data, and hands
// out the results. It does no I/O, reads no clock and takes no lock. Game code reaches it through
// package sim, which adds the static types.
//
// Start reading at World.Step. Every system and handler is run by calls.go, inside a savepoint from
// undo.go. What happens when one fails is in systems.go and quarantine.go.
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
	"github.com/orrery/orrery/space"
)

// Config is what tells one world of a game from another.
type Config struct {
	Kind *rules.Kind
	Key  string
	// Seed and Instance are for a new world. A restored world takes them from Snapshot.
	Seed, Instance uint64
	// Snapshot is the save to restore, or nil for a new world.
	Snapshot *tick.Snapshot
	// Checkpoint, unless it is nil, is restored in place of Snapshot. It must pass CheckCheckpoint.
	Checkpoint *tick.Checkpoint
	// Moved says that Checkpoint was taken after the world's last tick on another node. Its players
	// then join again in the first tick, with new seats.
	Moved bool
	// FirstID is the lowest id that this run may give to an entity or a timer. Earlier runs may have
	// shown lower ones to clients.
	FirstID uint64
	// MovementInterval is for how many ticks plain movement may go unsaved: see movement.go. With 0,
	// every save has it. Otherwise a second in which nothing else has changed makes no save. A
	// replay must be given the same value as the run that it repeats.
	MovementInterval int
	// Listened reports whether events of a type have a listener, and so must go out in tick.Out.
	Listened func(reflect.Type) bool
	// Probe, unless it is nil, is called as each system or handler starts. It is called with "" and
	// nil when one ends and no other follows at once. It may keep the call, which never changes.
	Probe func(name string, call *tick.Call)
}

// World is one running world. One goroutine at a time owns it. Its fields must stay unexported,
// because the public sim.World is defined as this struct.
type World struct {
	hot prefetch.List // hot lists the memory that a tick usually touches.

	game     *rules.Game
	config   Config
	nameHash uint64 // nameHash identifies the world in a crash report.

	// This is the world's state. Hash covers all of it but instance, awaitsSeats, operatorPause and retained.
	instance      uint64
	tick          uint64
	date          int64 // date is the inbox's date, in Unix milliseconds.
	paused        bool  // paused says that the game has paused the world.
	awaitsSeats   bool  // awaitsSeats says that the world has moved here, and has not had a tick yet.
	operatorPause operatorPause
	lastPost      uint64 // lastPost counts stored posts, and numbers their ids.
	retained      bool   // retained says that a durable post has brought the world something.
	table         *ecs.Table
	columns       []*ecs.Column // columns is in the order of game.Columns.
	random        *rand.PCG
	timers        timers
	roster        roster
	quarantine    quarantine

	// This is what the world knows about things that are in the store, or have left.
	saves   *saveState // saves is nil in an Unsaved world.
	sectors *sectors   // sectors is nil unless the world is Large.
	absent  absentees

	// All of this can be derived from the state.
	rand       *rand.Rand
	grid       *sector.Grid
	children   *ecs.Index[ecs.ID] // children finds entities by their parent.
	indexes    []namedIndex
	scratch    map[reflect.Type]*scratch
	frames     *frame.Builder
	changes    publishWatches
	digest     *digest    // digest is nil until Hashes is first called.
	predicting ecs.Bitset // predicting holds the slots of the players whose clients predict.
	// nestedAudiences says that some child had an Audience when the last tick was published.
	nestedAudiences bool

	// This belongs to the tick in progress.
	running runningCode
	// askedForPlayers says that the last run of a system called Players.
	askedForPlayers bool
	command         runningCommand
	events          []queuedEvent
	chain           int // chain is 1 + the index in events of the current chain's first event, or 0 outside a chain.
	closing         closing
	out             tick.Out
	// wokenChildren has the position of each child that has woken with one.
	wokenChildren map[ecs.ID]space.Vec
}

// New restores a world, or makes an empty one whose first Step runs OnStart.
func New(game *rules.Game, config Config) *World {
	if config.Probe == nil {
		config.Probe = func(string, *tick.Call) {}
	}
	w := &World{
		game:     game,
		config:   config,
		instance: config.Instance,
		table:    ecs.NewTable(),
		random:   rand.NewPCG(config.Seed, config.Seed),
	}
	w.nameHash = hashOfWorld(w.ID())
	w.rand = rand.New(haltingSource{w})
	w.table.Mistake = w.Mistake
	w.table.KeyPanicked = w.keyPanicked
	w.addColumns()
	w.grid = sector.NewGrid(config.Kind.SectorSize, w.Positions(), w.Parents())
	w.children = ecs.NewIndex(w.Parents(), parentOf)
	w.frames = frame.NewBuilder(w.table, w.frameSources(), config.Kind.RewindTicks())
	w.changes = newPublishWatches(w.columns)
	if !config.Kind.Unsaved {
		w.saves = newSaveState()
		w.saves.dirty.watchSavedColumns(game.Columns, w.columns, config.MovementInterval > 0)
	}
	if config.Kind.Large {
		w.sectors = newSectors(config.Kind, w.saves, config.Snapshot)
	}
	if config.Checkpoint != nil {
		w.restoreCheckpoint(config.Checkpoint)
	} else if config.Snapshot != nil {
		w.restore(config.Snapshot)
	}
	w.config.Snapshot = nil // Let both be collected.
	w.config.Checkpoint = nil
	w.table.Resume(ecs.ID(config.FirstID))
	w.timers.lastID = max(w.timers.lastID, int64(config.FirstID)-1)
	return w
}

// addColumns makes the game's columns, and gives each resource its default value.
func (w *World) addColumns() {
	for _, t := range w.game.Columns {
		column := w.table.NewColumn(t.Go)
		w.columns = append(w.columns, column)
		if t.Role == rules.Resource {
			t.Schema.Reset(column.Put(ecs.ResourceSlot))
		}
	}
}

// Step runs one tick. The same state and inbox give the same next state, bit for bit.
func (w *World) Step(in tick.In) tick.Out {
	w.begin(in)
	if w.awaitsSeats {
		w.reseatPlayers(&in)
	}
	w.applyOrders(in.Orders)
	w.applyInbox(in)
	w.fireTimers()
	w.saveHandlersMoves()
	w.runSystems()
	w.letMovesWait()
	w.handleEvents()
	w.saveHandlersMoves()
	w.aimSpectators()
	w.sweep()
	w.updateExactPositions()
	w.updateSectors()
	w.save()
	return w.publish()
}

func (w *World) begin(in tick.In) {
	w.table.StopIfHalted()
	w.tick++
	w.date = in.Date
	w.letMovesWait()
	w.noteSaveProgress(in)
	w.blockSuspects(in.Posts)
	if w.tick == 1 {
		w.runOnStart()
	}
	if in.Stop {
		w.stop(in)
	}
}

// sweep frees the entities that were destroyed, and brings the indexes up to date.
func (w *World) sweep() {
	w.table.Sweep()
	if !w.config.Kind.SeeAll { // With SeeAll only queries use the grid, and they update it themselves.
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

// Rand returns the world's seeded source of randomness.
func (w *World) Rand() *rand.Rand { return w.rand }

// Grid returns the index of positions.
func (w *World) Grid() *sector.Grid { return w.grid }

// haltingSource draws from the world's random state. It checks for a halt, so that a loop which
// only draws numbers can be stopped too.
type haltingSource struct{ w *World }

func (s haltingSource) Uint64() uint64 {
	s.w.table.StopIfHalted()
	return s.w.random.Uint64()
}
