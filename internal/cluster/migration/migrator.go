// Package migration moves players and worlds between nodes. Whatever moves goes as a letter through the
// registry, in the one transaction that also passes on its claims, so nothing is ever on two nodes.
package migration

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/storage/store"
)

// Migrator is one node's part in that.
type Migrator struct {
	*core.Core
	placer     *placement.Placer
	registry   store.Registry
	calendar   *lease.Calendar
	rpc        *rpc.Client
	posts      unconfirmedPosts
	forwarding atomic.Int32 // How many replies are looking for their worlds.
	leaving    atomic.Bool  // A shutdown has begun, so a drain that fails is not undone.

	// The directory's lock guards these.
	moves    map[tick.WorldID]*move
	pulled   map[tick.WorldID]bool // The worlds that an older build is sending here.
	inFlight inFlight
	// heldBack has the Unsaved worlds that were too large to move, until they run here again.
	heldBack map[tick.WorldID][]byte
}

// New makes a migrator.
func New(
	c *core.Core, placer *placement.Placer, registry store.Registry, calendar *lease.Calendar, client *rpc.Client,
) *Migrator {
	return &Migrator{
		Core:     c,
		placer:   placer,
		registry: registry,
		calendar: calendar,
		rpc:      client,
		moves:    map[tick.WorldID]*move{},
		pulled:   map[tick.WorldID]bool{},
		heldBack: map[tick.WorldID][]byte{},
	}
}

// ForgetEpoch drops what was on its way under a lease that has lapsed. The directory's lock is held.
func (m *Migrator) ForgetEpoch() {
	m.inFlight = inFlight{}
	clear(m.heldBack)
}

// roomClaim adds to a room's claims what it takes to send its world, or its players, to another node.
type roomClaim struct {
	*placement.RoomClaim
	migrator *Migrator
	room     *room.Room
}

// NewClaim implements room.Cluster.
func (m *Migrator) NewClaim(r *room.Room) room.Claim {
	return roomClaim{m.placer.NewRoomClaim(r), m, r}
}

// Acquire implements room.Claim.
func (c roomClaim) Acquire() bool {
	c.awaitPulled()
	return c.Place(c.redirect)
}

// redirect ends a room that never ran, and sends all that was meant for it to the node that has its world.
// The directory's lock is held.
func (c roomClaim) redirect(holder store.NodeID) {
	c.room.EndElsewhere(holder)
	c.migrator.forwardPosts(c.room, holder)
	if c.room.NeededByStore {
		c.migrator.OpenOn(c.Epoch, holder, c.room.Run.ID)
	}
}
