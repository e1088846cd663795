package node

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// An Unsaved world has no save for another node to open, so it goes whole in the letter that passes it on.

// maxHandover leaves room for small worlds beside the largest, in a node's cluster.Freight.
const maxHandover = 24 << 20

// handOver follows an Unsaved world's last tick.
func (r *room) handOver() {
	if r.handover == nil {
		return
	}
	n := r.node
	state := n.archive.EncodeHandover(r.handover)
	r.handover = nil
	if len(state) <= maxHandover {
		n.cluster.until(r.saving, func() bool {
			return n.life.Err() != nil || r.term.freight.Load(store.ClaimKey(r.id), len(state), time.Now())
		})
	}
	n.locked(func() { r.place.State = state })
}

// holdBack makes the parcel of a world that is too large to move one that has been returned, and reports whether it did.
// The world waits in memory, while its claim and seats go round through the mail. The node's mu is held.
func (t *term) holdBack(p *players.Parcel) bool {
	if len(p.State) <= maxHandover {
		return false
	}
	p.Returned = fmt.Sprintf("it is Unsaved and too large to move: it needs %d bytes, and the most is %d", len(p.State), maxHandover)
	t.heldBack[p.World], p.State = p.State, nil
	return true
}

// restore puts back what holdBack took out of a parcel, if it took anything. The node's mu is held.
func (t *term) restore(p *players.Parcel) {
	if state, held := t.heldBack[p.World]; held && p.Moves {
		p.State = state
		delete(t.heldBack, p.World)
	}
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
