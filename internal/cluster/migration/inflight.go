package migration

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
)

// An Unsaved world has no save for another node to open, so it goes whole in the letter that passes it on.
// So does the checkpoint of any world. Mail cannot be fetched in parts, since a letter must come with
// its claims. So the sender limits how many bytes are on their way.

const (
	maxInFlight = 32 << 20
	// maxHandover is the size of the largest world that can move. It leaves room for small worlds beside it.
	maxHandover = 24 << 20
	// inFlightTime is how long a world counts if nothing is heard of it, since the node that it went to may
	// have died.
	inFlightTime = 15 * time.Second
)

// inFlight is the worlds that a node has sent, and that have not been taken. The zero value has none.
type inFlight struct{ worlds map[tick.WorldID]sentWorld }

type sentWorld struct {
	bytes int
	since time.Time
}

// add adds a world if there is room for it, and reports whether there was.
func (f *inFlight) add(id tick.WorldID, bytes int, now time.Time) bool {
	maps.DeleteFunc(f.worlds, func(_ tick.WorldID, w sentWorld) bool { return now.Sub(w.since) >= inFlightTime })
	total := bytes
	for _, w := range f.worlds {
		total += w.bytes
	}
	if total > maxInFlight {
		return false
	}
	if f.worlds == nil {
		f.worlds = map[tick.WorldID]sentWorld{}
	}
	f.worlds[id] = sentWorld{bytes, now}
	return true
}

// remove says that a world has been taken, or has come back.
func (f *inFlight) remove(id tick.WorldID) { delete(f.worlds, id) }

// AwaitMove implements room.Claim.
func (c roomClaim) AwaitMove(bytes int, limit time.Duration) bool {
	if bytes > maxHandover {
		return true // It will be held back.
	}
	ctx, cancel := context.WithTimeout(c.Context(), limit)
	defer cancel()
	m := c.migrator
	var admitted bool
	m.Until(ctx, func() bool {
		admitted = m.ShuttingDown() || m.inFlight.add(c.room.Run.ID, bytes, time.Now())
		return admitted
	})
	return admitted
}

// holdBackIfTooLarge marks the hand-off of a world that cannot move as returned, and reports whether it
// did. The world waits in memory, while its claim and seats go round through this node's own mail. The
// directory's lock is held.
func (m *Migrator) holdBackIfTooLarge(h *players.HandOff) bool {
	if len(h.Encoded) <= maxHandover {
		return false
	}
	const format = "it is Unsaved and too large to move: it needs %d bytes, and the most is %d"
	h.Returned = fmt.Sprintf(format, len(h.Encoded), maxHandover)
	m.heldBack[h.World] = h.Encoded
	h.Encoded = nil
	return true
}

// restoreHeldBack puts back what holdBackIfTooLarge took out of a hand-off, if it took anything. The
// directory's lock is held.
func (m *Migrator) restoreHeldBack(h *players.HandOff) {
	if encoded, held := m.heldBack[h.World]; held && h.Moves {
		h.Encoded = encoded
		delete(m.heldBack, h.World)
	}
}
