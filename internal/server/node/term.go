package node

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/storage/store"
)

// term is the time for which a node has one lease. All that it ran is given up when that lapses, and it joins again as
// a new node, so nothing from before can be taken for current.
type term struct {
	id  store.NodeID
	ctx context.Context // ends with the lease
	end context.CancelFunc
	// Each wakes the goroutine of that job.
	renew, exchange, expel, chores chan struct{}
	newcomer                       atomic.Bool // a node has joined, whose build may have new types

	// Guarded by the node's mu.
	roster  *cluster.Roster
	claims  *cluster.Claims
	freight cluster.Freight
	// heldBack has the Unsaved worlds that were too large to move, until they run here again.
	heldBack map[tick.WorldID][]byte
}

// enrol starts a term.
func (m *member) enrol(ctx context.Context) (*term, error) {
	ctx, cancel := context.WithTimeout(ctx, controlTime)
	defer cancel()
	urls, err := m.Registry.URLs(ctx)
	if err == nil {
		err = m.succeed(ctx)
	}
	for i := 0; i < 2 && err == nil; i++ { // the first may include a connection's opening
		err = m.learnDate(ctx)
	}
	if err != nil {
		return nil, err
	}
	secret, err := m.Registry.Secret(ctx)
	if err != nil {
		return nil, err
	}
	m.bus.SetSecret(secret)
	for _, address := range urls {
		m.allow(address)
	}
	m.misfits.Store(int32(m.node.archive.SchemaMismatches()))
	asked := time.Now()
	id, err := m.Registry.Register(ctx, m.Advertise)
	if err != nil {
		return nil, err
	}
	t := &term{
		id: id, roster: cluster.NewRoster(id, asked), claims: cluster.NewClaims(id), heldBack: map[tick.WorldID][]byte{},
		renew: make(chan struct{}, 1), exchange: make(chan struct{}, 1), expel: make(chan struct{}, 1), chores: make(chan struct{}, 1),
	}
	if err := m.renew(ctx, t); err != nil {
		return nil, err
	}
	t.ctx, t.end = context.WithCancel(m.node.saving)
	m.node.log.Limited(slog.LevelInfo, "joined the cluster", fmt.Sprint(id), "node", id, "url", m.Advertise, "nodes", len(t.roster.Nodes()))
	return t, nil
}

// succeed expels the node that had this address before, so that its worlds need not wait for its lease to run out.
func (m *member) succeed(ctx context.Context) error {
	nodes, err := m.Registry.Nodes(ctx)
	for _, twin := range nodes {
		if twin.URL != m.Advertise {
			continue
		}
		if m.term == nil || twin.ID != m.term.id { // it is spared if it beats meanwhile
			pause(ctx, 3*cluster.BeatPeriod)
		}
		if err := m.Registry.Evict(ctx, twin); err != nil {
			return err
		}
		nodes, err = m.Registry.Nodes(ctx)
		if slices.ContainsFunc(nodes, func(n store.Node) bool { return n.ID == twin.ID }) {
			return fmt.Errorf("another node is running as %s; give each its own --advertise", m.Advertise)
		}
	}
	return err
}

// start runs one term after another, until the node retires.
func (m *member) start() {
	ctx, cancel := context.WithCancel(context.Background())
	m.retire = cancel
	go func() {
		defer close(m.retired)
		for t := m.term; t != nil && m.serve(ctx, t); t = m.rejoin() {
		}
	}()
}

// serve sees a term through, and reports whether it ended by a lapse.
func (m *member) serve(ctx context.Context, t *term) (lapsed bool) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	// Once a shutdown is out of time no exchange will answer those who wait for a claim, and it waits for them.
	defer context.AfterFunc(m.node.saving, func() { m.node.locked(t.claims.End) })()
	defer m.bus.Listen(int64(t.id), func(message []byte, reply func([]byte)) { m.hear(t, message, reply) })()
	m.tell(bus.Everyone, call{Verb: lookAgain})
	jobs.Go(func() { m.exchangeAll(t) })
	jobs.Go(func() { m.expelAll(t) })
	jobs.Go(func() { m.doChores(t) })
	cause := m.keepLease(ctx, t)
	t.end()
	if cause != nil {
		m.node.log.Limited(slog.LevelError, "this node has lost its lease; its worlds go back to their last saves, and it will join again", fmt.Sprint(t.id), "node", t.id, "error", cause)
		m.giveUp(t)
	}
	m.node.locked(t.claims.End)
	return cause != nil
}

// giveUp stops every world without a save, and sends every client away.
func (m *member) giveUp(t *term) {
	n := m.node
	n.locked(func() {
		for r := range n.rooms {
			r.runner.Abandon(store.ErrEvicted)
		}
		n.directory.Stop()
		t.claims.End()
	})
	rooms, connections := n.census()
	for _, c := range connections {
		c.drop(wire.NewGoodbye(wire.Busy, errNoLease.Error()), false)
	}
	for _, r := range rooms {
		<-r.gone
	}
}

// rejoin returns nil if the node shuts down first.
func (m *member) rejoin() (t *term) {
	n := m.node
	_ = retry(n.life, func() (err error) {
		t, err = m.enrol(n.life)
		return err
	}, func(err error) bool {
		n.log.Limited(slog.LevelError, "this node cannot join its cluster, and will try again", "", "error", err)
		return true
	})
	n.locked(func() {
		if t != nil {
			m.term = t
		}
		n.directory.Restart()
		if n.life.Err() != nil {
			n.directory.Stop()
		}
	})
	return t
}

// leave comes last in a shutdown. It gives up the lease, so that others open at once what this node could not move.
func (m *member) leave(ctx context.Context) {
	var t *term
	m.until(ctx, func() bool { t = m.term; return t.claims.Settled() })
	m.retire()
	<-m.retired
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if m.Registry.Evict(ctx, store.Node{ID: t.id}) == nil {
		m.tell(bus.Everyone, call{Verb: lookAgain})
	}
	m.bus.Close()
}
