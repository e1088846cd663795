package node

import (
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/tick"
)

// An Unsaved world has no save for another node to open, so it goes whole in the letter that passes it on.

// maxHandover leaves room for small worlds beside the largest, in a node's cluster.Freight.
const maxHandover = 24 << 20

// handOver follows an Unsaved world's last tick. It reports false if the world was to move, and cannot.
func (r *room) handOver() bool {
	if r.handover == nil {
		return true
	}
	n := r.node
	state := n.archive.EncodeHandover(r.handover)
	if r.handover = nil; len(state) > maxHandover {
		n.log.Limited(slog.LevelError, "an Unsaved world is too large to move, and starts anew", r.id.Kind, "world", r.id.String(), "bytes", len(state), "most", maxHandover)
		return false
	}
	n.cluster.until(r.saving, func() bool {
		return n.life.Err() != nil || r.term.freight.Load(store.Name(r.id), len(state), time.Now())
	})
	n.locked(func() { r.place.State = state })
	return true
}

// takeOver returns what an Unsaved world starts from, which is nil unless it has moved here.
func (r *room) takeOver() (snapshot *tick.Snapshot) {
	r.node.locked(func() {
		if h := r.place.Handover; h != nil {
			snapshot, r.place.Handover = &h.Snapshot, nil
		}
	})
	return snapshot
}
