package node

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/replicate"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// A world that fails maxFailures times, each within failureMemory of the last, is not made again until that has
// passed: a stuck tick goes on using a core.
const (
	maxFailures   = 3
	failureMemory = 5 * time.Minute
)

type failures struct {
	count int
	last  time.Time
}

// room is a running world with its stream and its clients.
type room struct {
	node   *Node
	id     sim.WorldID
	kind   *world.Kind
	runner *host.Runner
	stream *replicate.Stream // the follower's

	// Guarded by the node's mu.
	members map[tick.Seat]*member // from asking to join until told that they left
	emptied time.Time
}

// seat asks a world to let a client in, and makes the world if need be.
func (n *Node) seat(c *connection, kind *world.Kind, key string, join tick.Join) (*host.Mailbox, *wire.Goodbye) {
	n.mu.Lock()
	defer n.mu.Unlock()
	id := sim.WorldID{Kind: kind.Name, Key: key}
	r, isOpen := n.open[id]
	switch {
	case n.life.Err() != nil:
		return nil, shuttingDown()
	case isOpen:
	case n.failures[id].count >= maxFailures:
		return nil, &wire.Goodbye{Code: wire.Crashed, Reason: "the world keeps failing, and has been stopped"}
	case len(n.rooms) >= maxWorlds:
		return nil, wire.NewGoodbye(wire.Busy, fmt.Sprintf("the server has its most worlds, %d", maxWorlds))
	default:
		r = n.newRoom(id, kind)
		defer r.start() // after the join is posted, so that the first tick takes it
	}
	n.lastSeat++
	join.Seat = n.lastSeat
	r.members[join.Seat] = &member{connection: c, room: r, seat: join.Seat}
	return r.runner.Inbox.Join(join), nil
}

func (n *Node) newRoom(id sim.WorldID, kind *world.Kind) *room {
	r := &room{node: n, id: id, kind: kind, runner: host.NewRunner(kind, id.String(), n.log), members: map[tick.Seat]*member{}}
	r.stream = replicate.NewStream(&n.config.Rules.Manifest, n.codec, kind.Side(), func(seat tick.Seat) replicate.Client {
		n.mu.Lock()
		defer n.mu.Unlock()
		return r.members[seat]
	})
	n.rooms[r], n.open[id] = struct{}{}, r
	n.running.Add(1)
	return r
}

func (r *room) start() {
	config := world.Config{Kind: r.kind, Key: r.id.Key, Seed: rand.Uint64(), Listened: r.node.listeners.Hears}
	r.runner.Start(r.node.config.Rules, config, r)
}

// closeIdleRooms shuts a room's door before it stops it, so that nobody is seated in a world on its way out.
func (n *Node) closeIdleRooms(now time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, r := range n.open {
		if len(r.members) == 0 && now.Sub(r.emptied) >= r.kind.Linger {
			delete(n.open, id)
			r.runner.Stop()
		}
	}
	maps.DeleteFunc(n.failures, func(_ sim.WorldID, f failures) bool { return now.Sub(f.last) >= failureMemory })
}

func (r *room) Apply(out *tick.Out) {
	if out.Closed {
		r.shutDoor(nil) // before anyone is told, so that one who comes straight back gets a new world
	}
	r.stream.Apply(out)
	r.node.listeners.Deliver(r.id.Kind, r.id.Key, out.Events)
}

func (r *room) Flush() { r.stream.Flush() }

// Ended dismisses whoever the world did not see off itself.
func (r *room) Ended(failure error) {
	n := r.node
	defer n.running.Done()
	goodbye := &wire.Goodbye{Code: wire.Closed, Reason: "the world closed just now", Retry: true}
	if failure != nil {
		goodbye = wire.NewGoodbye(wire.Crashed, "the world failed; the server's log says why")
		subject, args := r.id.Kind, []any{"world", r.id.String(), "error", failure.Error()}
		if f, ok := errors.AsType[*host.Failure](failure); ok {
			subject, args = subject+f.Site(), append(args, "stack", f.Stack)
		}
		n.log.Limited(slog.LevelError, "world failed, and was discarded", subject, args...)
	}
	if n.life.Err() != nil {
		goodbye = shuttingDown()
	}
	for _, m := range r.shutDoor(failure) {
		m.dismiss(goodbye)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.rooms, r)
}

// shutDoor stops the room taking players, and returns those that it has.
func (r *room) shutDoor(failure error) []*member {
	n := r.node
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.open[r.id] == r {
		delete(n.open, r.id)
	}
	if failure != nil {
		n.failures[r.id] = failures{n.failures[r.id].count + 1, time.Now()}
	}
	return slices.Collect(maps.Values(r.members))
}
