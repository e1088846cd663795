package node

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/storage/store"
)

// renewTime leaves room for another try, on another connection, before the lease lapses.
const renewTime = 4 * cluster.BeatPeriod

// keepLease renews a lease until it lapses, and returns why, or nil if ctx ends first.
func (m *member) keepLease(ctx context.Context, t *term) error {
	ticker := time.NewTicker(cluster.BeatPeriod)
	defer ticker.Stop()
	for cause := errors.New("the process did not run in time to renew it"); ; {
		var expiry time.Time
		m.node.locked(func() { expiry = t.roster.Expiry() })
		lease, cancel := context.WithDeadline(ctx, expiry)
		select {
		case <-ticker.C:
		case <-t.renew:
		case <-lease.Done():
		}
		var err error
		if time.Now().Before(expiry) {
			err = m.renew(lease, t)
		} else {
			err = cause
		}
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, store.ErrEvicted), err != nil && !time.Now().Before(expiry):
			return err
		case err != nil:
			cause = err
			m.node.log.Limited(slog.LevelWarn, "this node's lease could not be renewed", "", "error", err)
		}
	}
}

func (m *member) renew(ctx context.Context, t *term) error {
	n := m.node
	ctx, cancel := context.WithTimeout(ctx, renewTime)
	defer cancel()
	status := store.Status{SchemaMismatches: int(m.misfits.Load())}
	n.locked(func() {
		status.Draining = m.draining
		status.Players, status.Worlds = n.directory.Counts()
	})
	sent := time.Now()
	nodes, err := m.Registry.Renew(ctx, t.id, status)
	if err != nil {
		return err
	}
	n.locked(func() {
		if t.roster.Renewed(sent, time.Now(), nodes) {
			t.newcomer.Store(true)
			for _, node := range nodes {
				m.allow(node.URL)
			}
		}
	})
	signal(t.expel)
	signal(t.chores)
	return nil
}

// expelAll removes the nodes that have stopped beating. Every node does so, since any may be the only one left.
func (m *member) expelAll(t *term) {
	for woken(t.ctx, t.expel) {
		var overdue []store.Node
		m.node.locked(func() { overdue = t.roster.Overdue() })
		for _, node := range overdue {
			ctx, cancel := context.WithTimeout(t.ctx, controlTime)
			err := m.Registry.Evict(ctx, node)
			cancel()
			if err != nil {
				m.complain(t, "a silent node could not be expelled", err)
				continue
			}
			m.node.log.Limited(slog.LevelWarn, "a node has gone silent, and its worlds are taken over", node.URL, "node", node.ID, "url", node.URL)
			signal(t.renew)
			m.tell(bus.Everyone, call{Verb: lookAgain})
		}
	}
}

func (m *member) complain(t *term, message string, err error) {
	if err != nil && t.ctx.Err() == nil {
		m.node.log.Limited(slog.LevelWarn, message, "", "error", err)
	}
}
