package room

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/journal"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

// Room is one run of a world, with its stream to clients and its way to the store.
type Room struct {
	Run *worlds.Run
	// NeededByStore says that the world was opened for something in the store, and not only by players.
	// If it cannot be loaded, it is tried again. The directory's lock guards it.
	NeededByStore bool

	host    *Host
	claim   Claim
	runner  *scheduler.Runner
	tasks   taskQueue // What waits for the store, in order: saves, fetches of posts, and the end.
	saver   *saver    // It is nil in an Unsaved world.
	replies replyRoute
	next    *Room // It opens when this room has ended. The directory's lock guards it.

	journal atomic.Pointer[journal.Journal] // It is nil unless the world has started, and keeps one.
	// Only the loading of the world uses these.
	crashed   bool             // The world's last run left a journal.
	recovered *tick.Checkpoint // What that was replayed to, or nil.

	// Only the publisher uses these, until the last tick has been published.
	stream   *replicate.Stream
	ids      *repository.IDs     // It is nil if the world never started.
	recorder *recording.Recorder // It is nil unless the server records.
	results  *journal.Results    // It is nil unless the world keeps a journal.
	withheld error               // Why a tick could not be shown. No later tick is shown either.
	stranded []tick.Post         // The plain posts that a shutdown has kept from their worlds.
	handover *tick.Handover      // The last state of an Unsaved world that moves.
	failure  error               // Why the run failed, or nil.
	stopped  bool                // That failure was one too many.

	opened    chan struct{} // It is closed when the world has started, or never will.
	ticksOver chan struct{} // It is closed when the last tick has been published.
	gone      chan struct{} // It is closed when nothing more will be written.

	meter     *metrics.Kind             // It is nil unless the server counts.
	bandwidth atomic.Pointer[bandwidth] // It is nil unless the console is watching.
}

func newRoom(h *Host, run *worlds.Run) *Room {
	r := &Room{
		Run:       run,
		host:      h,
		runner:    scheduler.NewRunner(h.Executor, run.Kind, run.ID.String(), h.Log),
		tasks:     taskQueue{host: h},
		opened:    make(chan struct{}),
		ticksOver: make(chan struct{}),
		gone:      make(chan struct{}),
		meter:     h.Meters[run.Kind],
	}
	r.claim = h.Cluster.NewClaim(r)
	r.runner.Date = h.Date
	r.runner.Deadline = &h.TickDeadline
	r.runner.OnSuspect = r.noteSuspect
	if r.meter != nil {
		r.runner.Meter = r.meter.NewWorld()
	}
	r.stream = replicate.NewStream(&h.Game.Manifest, h.codec, run.Kind.Side(), r.clientAt)
	r.stream.ShareWork(h.Executor)
	if !run.Kind.Unsaved {
		r.saver = newSaver(r)
	}
	return r
}

func (r *Room) clientAt(seat tick.Seat) (client replicate.Client) {
	r.host.Directory.Do(func() { client = r.host.Directory.Client(r.Run, seat) })
	return client
}

// World returns the room's world, or nil if it has not started. Only the goroutine that drives a
// scheduler.Manual may use it.
func (r *Room) World() *world.World { return r.runner.World() }

// MayIdle is scheduler.Runner.MayIdle.
func (r *Room) MayIdle() bool { return r.runner.MayIdle() }

// Gone is closed once the room will write nothing more.
func (r *Room) Gone() <-chan struct{} { return r.gone }

// Abandon ends the run with no further tick and no further save.
func (r *Room) Abandon(why error) { r.runner.Abandon(why) }

// writing ends when the room may no longer wait for the store.
func (r *Room) writing() context.Context { return r.claim.Context() }

// log writes a line about the world. Repeats are left out for each kind of world.
func (r *Room) log(level slog.Level, message string, args ...any) {
	args = append([]any{"world", r.Run.ID.String()}, args...)
	r.host.Log.Limited(level, message, r.Run.ID.Kind, args...)
}

// insist tries a write until it succeeds, the store is found damaged, or the room may no longer wait.
func (r *Room) insist(complaint string, write func() error) error {
	return wait.Retry(r.writing(), write, func(err error) bool {
		r.log(slog.LevelError, complaint, "error", err)
		return !errors.Is(err, store.ErrDamaged)
	})
}
