package lease

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

// EvictSilent removes the nodes that have stopped renewing, until the lease ends. Every node does so,
// since any may be the only one left.
func (l *Lease) EvictSilent() {
	for l.evictNow.Wait(l.Context) {
		for _, node := range l.Roster.Overdue() {
			l.evict(node)
		}
	}
}

func (l *Lease) evict(node store.Node) {
	ctx, cancel := context.WithTimeout(l.Context, CallTime)
	defer cancel()
	if err := l.config.Registry.Evict(ctx, node); err != nil {
		l.Warn("a silent node could not be evicted", err)
		return
	}
	l.config.Log.Limited(slog.LevelWarn, "a node has gone silent, and its worlds are taken over", node.URL,
		"node", node.ID, "url", node.URL)
	l.RenewNow()
	l.config.OnEvicted()
}

// EvictPredecessor evicts the node that had this one's address before, so that its worlds need not wait
// for its lease to run out. ownLast is this process's own last id, or 0. The error says so if another
// process is still running at the address.
func EvictPredecessor(ctx context.Context, config Config, ownLast store.NodeID) error {
	nodes, err := config.Registry.Nodes(ctx)
	for _, twin := range nodes {
		if twin.URL != config.URL {
			continue
		}
		if twin.ID != ownLast {
			wait.Sleep(ctx, 3*BeatPeriod) // Evict spares it if it renews meanwhile.
		}
		if err := config.Registry.Evict(ctx, twin); err != nil {
			return err
		}
		var remaining []store.Node
		remaining, err = config.Registry.Nodes(ctx)
		if slices.ContainsFunc(remaining, func(n store.Node) bool { return n.ID == twin.ID }) {
			return fmt.Errorf("another node is running as %s; give each its own --advertise", config.URL)
		}
	}
	return err
}
