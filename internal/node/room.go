package node

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/replicate"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// room is one run of a world, with its stream, its clients and its way to the store.
type room struct {
	node    *Node
	id      sim.WorldID
	kind    *world.Kind
	runner  *host.Runner
	stream  *replicate.Stream // the follower's
	keeper  *keeper           // nil in an Unsaved world
	record  *record.Recorder  // nil unless the server records
	failure error             // set before ended is closed
	stopped bool              // likewise; that failure was one too many
	ended   chan struct{}     // the last tick has been followed
	gone    chan struct{}     // and nothing more will be written

	// Guarded by the node's mu.
	members  map[tick.Seat]*member // from asking to join until told that they left
	claims   map[tick.Seat]*claim  // from then until their leaving is saved
	emptied  time.Time
	halted   time.Time // since when it has waited for the store, before its first tick or after its last; else zero
	shut     bool      // it takes nothing more
	summoned bool      // for something in the store, and not only by players
}

func newRoom(n *Node, id sim.WorldID, kind *world.Kind) *room {
	r := &room{
		node: n, id: id, kind: kind, runner: host.NewRunner(kind, id.String(), n.log), ended: make(chan struct{}), gone: make(chan struct{}),
		members: map[tick.Seat]*member{}, claims: map[tick.Seat]*claim{}, halted: time.Now(),
	}
	r.stream = replicate.NewStream(&n.config.Rules.Manifest, n.codec, kind.Side(), func(seat tick.Seat) replicate.Client {
		n.mu.Lock()
		defer n.mu.Unlock()
		return r.members[seat]
	})
	if !kind.Unsaved {
		r.keeper = newKeeper(r)
	}
	return r
}

// run is a room's life. It starts when the world's last room has written all that it will.
func (r *room) run(before *room) {
	n := r.node
	if before != nil {
		<-before.gone
	}
	config := world.Config{Kind: r.kind, Key: r.id.Key, Seed: rand.Uint64(), Instance: rand.Uint64(), Listened: n.listeners.Hears}
	if r.keeper == nil {
		defer r.start(config)()
		<-r.ended
		r.finish(closedJustNow(), true)
		return
	}
	var err error
	if config.Snapshot, err = r.keeper.load(); err != nil {
		n.log.Limited(slog.LevelError, "world could not be loaded, and its save has been left as it is", r.id.Kind, "world", r.id.String(), "error", err)
		r.finish(wire.NewGoodbye(wire.Crashed, "the world could not be loaded; the server's log says why"), true)
		if r.summoned {
			n.summonLater(r.id)
		}
		return
	}
	defer r.start(config)()
	saved := r.keeper.run()
	r.finish(closedJustNow(), saved && r.failure == nil)
	r.reopen()
}

// start runs the world. Until the result is called, a shutdown gives the world stopTime for its last tick.
func (r *room) start(config world.Config) (stop func() bool) {
	n := r.node
	n.mu.Lock()
	r.halted, r.emptied = time.Time{}, time.Now()
	n.mu.Unlock()
	if n.config.Recordings != nil {
		r.record = n.config.Recordings.Record(config, n.log)
		r.runner.Recorder = r.record
	}
	r.runner.Start(n.config.Rules, config, r)
	return context.AfterFunc(n.life, func() {
		select {
		case <-r.ended:
			return
		case <-time.After(stopTime):
		case <-n.saving.Done():
		}
		r.runner.Abandon(errors.New("its tick did not end in time for the shutdown"))
	})
}

// reopen follows a saved world's end, if it has posts left or is a failed match that no player will bring back.
func (r *room) reopen() {
	switch {
	case r.stopped: // its posts may be why it fails, so they wait until something else opens it
	case r.keeper.unread:
		r.node.summonLater(r.id)
	case r.keeper.owed(), r.failure != nil && !r.kind.Persistent && len(r.members) == 0:
		r.node.summon(r.id)
	}
}

// stranded is called with the node's mu held.
func (r *room) stranded(now time.Time) bool {
	return !r.halted.IsZero() && now.Sub(r.halted) >= stepTime
}

func closedJustNow() *wire.Goodbye {
	return &wire.Goodbye{Code: wire.Closed, Reason: "the world closed just now", Retry: true}
}

func (r *room) Apply(out *tick.Out) {
	if out.Closed {
		r.shutDoor(nil) // before anyone is told, so that one who comes straight back gets a new room
	}
	r.stream.Apply(out)
	if r.keeper != nil {
		r.keeper.take(out)
	}
	r.node.listeners.Deliver(r.id.Kind, r.id.Key, out.Events)
	for _, post := range out.Posts {
		if err := r.node.deliver(post); err != nil && r.node.life.Err() == nil {
			r.node.log.Limited(slog.LevelError, "a post was lost", post.To.Kind, "from", r.id.String(), "error", err)
		}
	}
}

func (r *room) Flush() { r.stream.Flush() }

func (r *room) Ended(failure error) {
	if failure != nil {
		subject, args := r.id.Kind, []any{"world", r.id.String(), "error", failure.Error()}
		if f, ok := errors.AsType[*host.Failure](failure); ok {
			subject, args = subject+f.Site(), append(args, "stack", f.Stack)
		}
		if r.stopped = r.shutDoor(failure) >= maxFailures; !r.stopped {
			r.node.log.Limited(slog.LevelError, "world failed, and goes back to its last save", subject, args...)
		} else {
			r.node.log.Limited(slog.LevelError, "world failed three times, and is stopped", subject, args...)
		}
	}
	if r.record != nil {
		r.record.End(failure)
	}
	r.failure = failure
	close(r.ended)
}

// shutDoor stops the room taking anything, and returns how often the world has failed lately.
func (r *room) shutDoor(failure error) int {
	n := r.node
	n.mu.Lock()
	defer n.mu.Unlock()
	if r.shut, r.halted = true, time.Now(); failure != nil {
		n.failures[r.id] = failures{n.failures[r.id].count + 1, time.Now()}
	}
	return n.failures[r.id].count
}

// finish lets go of all that the room holds. Clients whom the world did not see off itself follow it into its next
// room if it failed, and otherwise get the goodbye.
func (r *room) finish(goodbye *wire.Goodbye, saved bool) {
	n := r.node
	n.mu.Lock()
	r.shut = true
	var left []*member
	for seat, held := range r.claims {
		m := r.members[seat]
		if m != nil {
			left = append(left, m)
		}
		if m != nil && r.failure != nil {
			held.room = nil
		} else {
			n.releaseLocked(held)
		}
	}
	if delete(n.rooms, r); n.latest[r.id] == r {
		delete(n.latest, r.id)
	}
	if !saved && n.life.Err() != nil {
		n.unsaved = append(n.unsaved, r.id.String())
	}
	n.mu.Unlock()
	close(r.gone)

	for _, m := range left {
		if r.failure != nil {
			go m.comeBack()
		} else {
			n.turnAway(m.connection, goodbye)
		}
	}
}
