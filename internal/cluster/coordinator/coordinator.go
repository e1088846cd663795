// Package coordinator makes a server one node of a cluster. A [Coordinator] is the clustered
// implementation of core.Cluster. It holds one lease after another, answers the other nodes' calls, and
// does the leader's tasks when it leads. docs/internals/cluster-design.md has the design.
package coordinator

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/migration"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/storage/store"
)

// Config is what a node needs to be one of several.
type Config struct {
	// Registry is the same database as the server's store.
	Registry store.Registry
	NATS     string
	// Advertise is the address at which players reach this very node, as CheckAdvertise returns it.
	Advertise string
}

// Coordinator is one node's part in a cluster.
type Coordinator struct {
	config   Config
	core     *core.Core
	hooks    core.Hooks
	calendar *lease.Calendar
	rpc      *rpc.Client
	placer   *placement.Placer
	migrator *migration.Migrator

	origins          sync.Map     // The origins of the pages of every node that there has been.
	schemaMismatches atomic.Int32 // How many stored shapes this build cannot read.
	sawNewNode       atomic.Bool  // A node has joined, whose build may have new types.
	listings         listingCache
	lostOffers       map[store.NodeID]error // Why nodes' offers did not come in the last round of matchmaking.

	stop    context.CancelFunc
	stopped chan struct{} // It is closed when the last lease has ended.
}

// New makes a coordinator, which does nothing until Join.
func New(config Config) *Coordinator {
	return &Coordinator{config: config, calendar: lease.NewCalendar(time.Now()), stopped: make(chan struct{})}
}

// Join connects to NATS and acquires the first lease.
func (c *Coordinator) Join(server *core.Core) (err error) {
	c.core = server
	c.rpc, err = rpc.Dial(c.config.NATS, server.Log)
	if err != nil {
		return err
	}
	c.placer = placement.New(server.Env)
	c.migrator = migration.New(server, c.placer, c.config.Registry, c.calendar, c.rpc)
	epoch, err := c.register(0)
	if err != nil {
		c.rpc.Close()
		return err
	}
	c.placer.SetEpoch(epoch)
	return nil
}

// HasPeers is always true, even for a cluster's only node, since another may join at any time.
func (*Coordinator) HasPeers() bool { return true }

// Leads reports whether this node does the leader's tasks.
func (c *Coordinator) Leads() bool {
	e := c.placer.Epoch()
	return !e.Lapsed() && e.Roster.Leads()
}

// Date returns the database's date, whatever the machine's clock says.
func (c *Coordinator) Date(machine time.Time) time.Time { return c.calendar.Date(machine) }

// WriteContext ends with the current lease.
func (c *Coordinator) WriteContext() context.Context { return c.placer.Epoch().Context }

// Unready implements core.Membership.
func (c *Coordinator) Unready() error {
	switch {
	case c.placer.Epoch().Lapsed():
		return lease.ErrLapsed
	case c.core.Outage.Active():
		return errors.New("frozen until the database is back")
	case c.placer.Draining.Load():
		return errors.New("draining")
	}
	return nil
}

// Sweep implements core.Membership.
func (c *Coordinator) Sweep(now time.Time) { c.placer.Sweep(now) }

// Evacuate implements core.Membership.
func (c *Coordinator) Evacuate(ctx context.Context) { c.migrator.Evacuate(ctx) }

// askPeers puts one call to every other node that seems alive.
func (c *Coordinator) askPeers(
	within time.Duration, call rpc.Call,
) (answers map[store.NodeID]rpc.Answer, failures map[store.NodeID]error) {
	calls := map[store.NodeID]rpc.Call{}
	for _, peer := range c.placer.Epoch().Roster.Peers() {
		calls[peer.ID] = call
	}
	return c.rpc.AskEach(c.core.Serving, within, calls)
}
