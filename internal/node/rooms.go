package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// A world that fails maxFailures times, each within failureMemory of the last, is not restored until that has passed:
// it would only fail again, and a stuck tick goes on using a core.
const (
	maxFailures   = 3
	failureMemory = 5 * time.Minute
)

type failures struct {
	count int
	last  time.Time
}

// seat asks a world to let a client in.
func (n *Node) seat(v visit, held *claim, join tick.Join) (mailbox *host.Mailbox, refusal *wire.Goodbye) {
	closed := n.withRoom(v.kind, v.key, func(r *room) {
		if r.stranded(time.Now()) {
			refusal = waitingForStore()
			return
		}
		n.lastSeat++
		join.Seat, held.room, held.seat = n.lastSeat, r, n.lastSeat
		r.members[join.Seat], r.claims[join.Seat] = &member{connection: v.client, visit: v, room: r, claim: held, seat: join.Seat}, held
		mailbox = r.runner.Inbox.Join(join)
	})
	return mailbox, cmp.Or(closed, refusal)
}

// withRoom calls use with a world's room, under mu, and opens one if need be. What use posts is taken by a tick.
func (n *Node) withRoom(kind *world.Kind, key string, use func(*room)) *wire.Goodbye {
	n.mu.Lock()
	defer n.mu.Unlock()
	id := sim.WorldID{Kind: kind.Name, Key: key}
	r := n.latest[id]
	switch {
	case n.life.Err() != nil:
		return shuttingDown()
	case r != nil && !r.shut:
	case n.failures[id].count >= maxFailures:
		return &wire.Goodbye{Code: wire.Crashed, Reason: "the world keeps failing, and has been stopped"}
	case len(n.rooms) >= maxWorlds:
		return wire.NewGoodbye(wire.Busy, fmt.Sprintf("the server has its most worlds, %d", maxWorlds))
	default:
		before := r
		r = newRoom(n, id, kind)
		n.rooms[r], n.latest[id] = struct{}{}, r
		defer n.running.Go(func() { r.run(before) }) // after use, so that the first tick takes what it posts
	}
	use(r)
	return nil
}

// dismissStranded tells the clients of worlds that the store has kept from running why they see nothing.
func (n *Node) dismissStranded(now time.Time) {
	var stranded []*member
	n.mu.Lock()
	for r := range n.rooms {
		if r.stranded(now) {
			stranded = slices.AppendSeq(stranded, maps.Values(r.members))
		}
	}
	n.mu.Unlock()
	for _, m := range stranded {
		m.dismiss(waitingForStore())
	}
}

func waitingForStore() *wire.Goodbye {
	return wire.NewGoodbye(wire.Busy, fmt.Sprintf("the world has been waiting for the store for over %v", stepTime))
}

// closeIdleRooms shuts a room's door before it stops it, so that nobody is seated in a world on its way out.
func (n *Node) closeIdleRooms(now time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.latest {
		if !r.shut && r.halted.IsZero() && len(r.members) == 0 && now.Sub(r.emptied) >= r.kind.Linger {
			r.shut = true
			r.runner.Inbox.SetIdle()
			r.runner.Stop()
		}
	}
	maps.DeleteFunc(n.failures, func(_ sim.WorldID, f failures) bool { return now.Sub(f.last) >= failureMemory })
}
