package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// room is one run of a world, with its stream and its way to the store.
type room struct {
	node     *Node
	place    *players.World
	id       sim.WorldID
	kind     *rules.Kind
	runner   *scheduler.Runner
	stream   *replicate.Stream   // the follower's
	keeper   *keeper             // nil in an Unsaved world
	ids      *repository.IDs     // the follower's
	withheld error               // the follower's; why a tick could not be shown, after which none is
	stranded []tick.Post         // the follower's; the plain posts that a shutdown has kept from their worlds
	record   *recording.Recorder // nil unless the server records
	failure  error               // set before ended is closed
	stopped  bool                // likewise; that failure was one too many
	handover *tick.Handover      // likewise; of an Unsaved world that moves
	ended    chan struct{}       // the last tick has been followed
	gone     chan struct{}       // and nothing more will be written
	saving   context.Context     // ends when it may no longer wait for the store
	term     *term               // nil for a lone server

	counts   *metrics.Kind            // nil unless the node counts
	weighing atomic.Pointer[weighing] // nil unless the console watches

	// Guarded by the node's mu.
	summoned bool // for something in the store, and not only by players
	moving   bool
	away     store.NodeID // the node that turned out to have its world
	mark     uint64       // the claims', when its characters were read
	pinned   []string     // the players whose seats it has claimed, until it has opened
}

func worldID(id tick.WorldID) sim.WorldID { return sim.WorldID{Kind: id.Kind, Key: id.Key} }

func roomOf(w *players.World) *room { return w.Room.(*room) }

func newRoom(n *Node, w *players.World) *room {
	r := &room{node: n, place: w, id: worldID(w.ID), kind: w.Kind, ended: make(chan struct{}), gone: make(chan struct{})}
	r.saving = n.writing()
	if n.cluster != nil {
		r.term = n.cluster.term
	}
	r.runner = n.crew.NewRunner(r.kind, r.id.String(), n.log)
	r.runner.Date, r.runner.Suspect = n.date, r.suspect
	r.counts = n.byKind[r.kind]
	if r.counts != nil {
		r.runner.Meter = r.counts.NewWorld()
	}
	r.stream = replicate.NewStream(&n.config.Rules.Manifest, n.codec, r.kind.Side(), func(number tick.Seat) replicate.Client {
		n.mu.Lock()
		defer n.mu.Unlock()
		return w.Client(number)
	})
	if !r.kind.Unsaved {
		r.keeper = newKeeper(r)
	}
	return r
}

// run is a room's life. It starts when the world's last room has written all that it will.
func (r *room) run(before *room) {
	n := r.node
	defer r.settlePosts()
	if before != nil {
		<-before.gone
	}
	if r.term != nil && !n.cluster.place(r) {
		return
	}
	config := world.Config{Kind: r.kind, Key: r.id.Key, Seed: rand.Uint64(), Instance: rand.Uint64(), Listened: n.listeners.Hears}
	if r.keeper == nil {
		config.Snapshot = r.takeOver()
		if config.Snapshot == nil && r.isOver() {
			return
		}
		if !r.reserveIDs(&config) {
			return
		}
		defer r.start(config, nil)()
		<-r.ended
		if r.failure == nil {
			r.handOver()
		}
		r.finish(r.failure != nil)
		return
	}
	snapshot, held, err := r.keeper.load()
	config.Snapshot = snapshot
	if err != nil {
		if r.term != nil && errors.Is(err, repository.ErrUnreadable) && n.cluster.handOff(r) {
			return
		}
		n.log.Limited(slog.LevelError, "world could not be loaded, and its save has been left as it is", r.id.Kind, "world", r.id.String(), "error", err)
		r.end(players.Unloaded)
		if r.summoned {
			n.summonLater(r.id)
		}
		return
	}
	if snapshot == nil && len(held) == 0 && r.isOver() {
		return
	}
	if !r.reserveIDs(&config) {
		return
	}
	defer r.start(config, held)()
	failed := !r.keeper.run() || r.failure != nil
	r.reopen(r.finish(failed))
}

// isOver ends a world that is not in the store, if it is one that only players may start.
func (r *room) isOver() (over bool) {
	n := r.node
	n.locked(func() { over = n.directory.Over(r.place) })
	if !over {
		return false
	}
	if r.keeper != nil {
		n.returnPosts(r.saving, r.place.ID)
	}
	r.end(players.Closed)
	return true
}

// start runs the world. Until the result is called, a shutdown that runs out of time abandons it. Before that only the
// watchdog does, since a healthy world may wait long for a worker.
func (r *room) start(config world.Config, held map[string]*tick.Character) (stop func() bool) {
	n := r.node
	r.blockSuspects()
	n.mu.Lock()
	if r.term != nil {
		r.keepOwn(held)
		r.unpin()
	}
	n.directory.Opened(r.place, held)
	n.mu.Unlock()
	if n.config.Recordings != nil {
		r.record = n.config.Recordings.Record(config, n.log)
		r.runner.Recorder = r.record
	}
	r.runner.Start(n.config.Rules, config, r)
	return context.AfterFunc(n.life, func() {
		select {
		case <-r.ended:
		case <-n.saving.Done():
			r.runner.Abandon(errors.New("its tick did not end in time for the shutdown"))
		}
	})
}

// reopen follows a saved world's end, if it has posts left, or failed with a save that holds players or is to be deleted.
// Its players may not bring it back, since they may have been leaving.
func (r *room) reopen(occupied bool) {
	switch {
	case r.stopped: // its posts wait until something else opens it
	case r.keeper.unread:
		r.node.summonLater(r.id)
	case r.keeper.owed(), r.failure != nil && (occupied || !r.kind.Persistent):
		r.node.summon(r.id)
	}
}

// prepare writes what the store must have before anyone learns of a tick. If it cannot, the run fails.
func (r *room) prepare(out *tick.Out) bool {
	if r.withheld != nil {
		return false
	}
	r.withheld = r.coverIDs(out)
	if r.withheld == nil && len(out.Durable) > 0 {
		r.withheld = r.storeDurable(out.Durable)
	}
	if r.withheld != nil {
		r.runner.Abandon(r.withheld)
	}
	return r.withheld == nil
}

// storeDurable hands an Unsaved world's durable events to the listeners, by way of the store.
func (r *room) storeDurable(events []tick.Post) error {
	defer r.node.alert(tick.Address{})
	return r.insist("durable events could not be stored", func() error { return r.node.archive.StorePosts(r.saving, events) })
}

func (r *room) Apply(out *tick.Out) {
	if !r.prepare(out) {
		return
	}
	n, concerns := r.node, players.Concerns(out)
	if concerns {
		n.locked(func() { r.before(out) })
	}
	r.stream.Apply(out)
	if concerns {
		n.locked(func() { n.directory.After(r.place, out) })
	}
	if r.keeper != nil {
		r.keeper.take(out)
	} else if out.Closed {
		r.handover = out.Handover
	}
	for i := range out.Failures {
		r.reportFailure(&out.Failures[i])
	}
	n.listeners.Deliver(r.id.Kind, r.id.Key, out.Events)
	for _, post := range out.Posts {
		r.sendPlain(post)
	}
	for _, request := range out.Requests {
		n.requests.serve(r, request)
	}
	for _, reply := range out.Replies {
		n.requests.settle(reply)
	}
}

func (r *room) before(out *tick.Out) {
	r.node.directory.Before(r.place, out)
	for _, entry := range out.Entered {
		if player := r.place.Player(entry.Seat); player != "" && r.keeper != nil {
			r.keeper.alert(entry.Seat, player)
		}
	}
}

func (r *room) Flush() { r.flush(time.Now()) }

func (r *room) Ended(failure error) {
	n := r.node
	failure = cmp.Or(failure, r.withheld)
	own, _ := errors.AsType[*scheduler.Failure](failure)
	if own != nil && own.Cause != nil && !own.AtStart {
		n.suspects.noteStuck(r.place.ID, *own.Cause, own.What)
	}
	n.locked(func() {
		r.stopped = n.directory.Shut(r.place, failure != nil)
		if own != nil && own.AtStart {
			n.directory.Condemn(r.place)
			r.stopped = true
		}
	})
	if failure != nil {
		if r.counts != nil {
			r.counts.Failures.Add(1)
		}
		r.reportEnd(failure)
	}
	if r.record != nil {
		r.record.End(failure)
	}
	r.failure = failure
	close(r.ended)
}

// finish ends a run that began, and reports whether anyone was left in it.
func (r *room) finish(failed bool) (occupied bool) {
	if !failed {
		return r.end(players.Closed)
	}
	n := r.node
	_, own := errors.AsType[*scheduler.Failure](r.failure) // and not the store's, or the lease's
	n.locked(func() {
		if r.keeper != nil && (n.life.Err() != nil || r.term != nil && n.cluster.leaving && !own) {
			n.unsaved = append(n.unsaved, r.id.String())
		}
	})
	return r.end(players.Failed)
}

func (r *room) end(how players.Ending) (occupied bool) {
	r.node.locked(func() { occupied = r.endLocked(how) })
	return occupied
}

func (r *room) endLocked(how players.Ending) (occupied bool) {
	n := r.node
	defer close(r.gone)
	delete(n.rooms, r)
	r.unpin()
	if r.term != nil && how == players.Closed {
		defer n.cluster.ended(r)
	}
	return n.directory.Ended(r.place, how)
}
