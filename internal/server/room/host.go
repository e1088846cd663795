// Package room runs worlds. A [Room] is one run of a world: it loads the world, publishes its ticks to
// clients, commits its saves, and ends it. A server and orrerytest both use this package, and differ
// only in their scheduler.Executor.
//
// A room has no goroutine of its own. Its ticks are published on the executor's workers, and whatever
// waits for the store runs as a task in its queue.
package room

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/journal"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/recording"
)

// Config is what a host is made from.
type Config struct {
	*env.Env
	Cluster Cluster
	// Seeds returns a run's random seed, and the number that tells its world from earlier worlds of the
	// same name. A world that is loaded from a save keeps those that it had.
	Seeds      func(run *worlds.Run) (seed, instance uint64)
	Recordings *recording.Folder             // It is nil unless runs are recorded.
	Meters     map[*rules.Kind]*metrics.Kind // It is nil unless the server counts.
	// MovementInterval is for how long plain movement may go unsaved. With 0, every save has it.
	MovementInterval time.Duration
	// Journals is nil unless saved worlds keep journals. One that an earlier server left is always replayed.
	Journals *journal.Writer
	// CheckpointPeriod is as in journal.Config.
	CheckpointPeriod time.Duration
	// OnFailure is given the failures of game code in place of the log, if it is not nil.
	OnFailure func(r *Room, failure *tick.Failure)
}

// Messenger carries what leaves a room, other than updates and saves. Package messaging implements it.
type Messenger interface {
	// Listened reports whether a type of event has a listener.
	Listened(event reflect.Type) bool
	// Publish takes a tick's events, requests and replies. It never waits.
	Publish(from *Room, out *tick.Out)
	// DeliverPlain puts a post that is not stored in its world's inbox.
	DeliverPlain(post tick.Post) error
	// Dispatch follows the commit of stored posts.
	Dispatch(posts []tick.Post)
	// FailRequests ends the wait of those who have asked a room something that it will never answer.
	FailRequests(r *Room, why string)
	// OpenForPosts opens a world for what the store has of it. OpenLater does so after a pause.
	OpenForPosts(id tick.WorldID)
	OpenLater(id tick.WorldID)
	// ReturnPosts sends back the stored posts to a world that will never run.
	ReturnPosts(ctx context.Context, id tick.WorldID)
}

// Host holds a server's rooms.
type Host struct {
	Config
	// Messenger is set before any room opens.
	Messenger Messenger

	codec    *wire.Codec
	failures failureLog
	suspects suspects
	running  sync.WaitGroup // It counts the rooms and their tasks.
	stalled  atomic.Int32   // How many saves have taken longer than StallTime.
	leaving  atomic.Bool    // A shutdown has begun, though worlds may still be moving to other nodes.

	// The directory's lock guards these.
	rooms   map[*worlds.Run]*Room // Each is here until it has ended.
	unsaved []string              // The worlds whose last changes a shutdown has lost.
}

// NewHost makes a host with no rooms.
func NewHost(config Config) *Host {
	return &Host{
		Config: config,
		codec:  wire.NewCodec(&config.Game.Manifest),
		rooms:  map[*worlds.Run]*Room{},
	}
}

// Open implements players.Driver. A room opens once its world's last room has written all that it will.
func (h *Host) Open(run *worlds.Run) {
	r := newRoom(h, run)
	run.Inbox = r.runner.Inbox
	h.rooms[run] = r
	h.running.Add(1)
	if previous := h.rooms[run.Previous]; previous != nil {
		previous.next = r
	} else {
		h.Executor.Go(r.open)
	}
	run.Previous = nil
}

// Of returns the room of a run, or nil if that is nil or has ended. The directory's lock is held.
func (h *Host) Of(run *worlds.Run) *Room { return h.rooms[run] }

// Latest returns the room of a world's latest run, or nil. The directory's lock is held.
func (h *Host) Latest(id tick.WorldID) *Room { return h.rooms[h.Directory.Worlds.Latest(id)] }

// All returns the rooms that have not ended, in no order. The directory's lock is held.
func (h *Host) All() []*Room {
	return slices.AppendSeq(make([]*Room, 0, len(h.rooms)), maps.Values(h.rooms))
}

func (h *Host) snapshot() (rooms []*Room) {
	h.Directory.Do(func() { rooms = h.All() })
	return rooms
}

// CheckStuck halts the ticks that are stuck. It is to be called every scheduler.CheckPeriod.
func (h *Host) CheckStuck() {
	for _, r := range h.snapshot() {
		r.runner.Check()
	}
}

// Stalled reports whether some world's save has not gone through for StallTime.
func (h *Host) Stalled() bool { return h.stalled.Load() > 0 }

// BeginShutdown has each save that is lost from now on counted against the shutdown.
func (h *Host) BeginShutdown() { h.leaving.Store(true) }

// Wait waits for every room to end, after the directory has been stopped. It returns the names of the
// worlds whose last changes were not saved. Rooms are abandoned only once the shutdown is out of time,
// since a healthy world may wait long for a worker.
func (h *Host) Wait() (unsaved []string) {
	stop := context.AfterFunc(h.Saving, func() {
		for _, r := range h.snapshot() {
			r.Abandon(errors.New("its tick did not end in time for the shutdown"))
		}
	})
	defer stop()
	h.running.Wait()
	h.Directory.Do(func() { unsaved = slices.Sorted(slices.Values(h.unsaved)) })
	return slices.Compact(unsaved)
}

// Census describes every world that is running or stopped. It takes the directory's lock for one room
// at a time, so that logins go on while 10,000 are counted.
func (h *Host) Census() []metrics.WorldCensus {
	rooms := h.snapshot()
	census := make([]metrics.WorldCensus, len(rooms))
	for i, r := range rooms {
		c := &census[i]
		h.Directory.Do(func() { *c = h.Directory.Census(r.Run) })
		r.runner.Describe(c)
		if r.saver != nil {
			c.Saving, c.SaveLag = r.saver.lag.read()
		}
	}
	h.Directory.Do(func() {
		for _, id := range h.Directory.Worlds.Stopped() {
			census = append(census, metrics.WorldCensus{Kind: id.Kind, Key: id.Key, State: metrics.Stopped})
		}
	})
	return census
}
