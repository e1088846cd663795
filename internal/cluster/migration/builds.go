package migration

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/storage/store"
)

// During a deploy, a node may meet what only a newer build can read. It then passes the world or the
// player to a node that has such a build.

// pullTime is how long a party waits for a world that is being sent to it.
const pullTime = 2 * time.Second

// newerBuild returns a node that can read more than this one, or 0.
func newerBuild(e *placement.Epoch) store.NodeID {
	if to := e.Roster.Place(true, e.ID); e.Roster.ReadsMore(to) {
		return to
	}
	return 0
}

// SendToNewerBuild implements core.Seats.
func (m *Migrator) SendToNewerBuild() *wire.Goodbye {
	e := m.placer.Epoch()
	if to := newerBuild(e); to != 0 {
		return wire.MovedTo(e.Roster.URL(to))
	}
	return nil
}

// PassOn implements room.Claim.
func (c roomClaim) PassOn() (passed bool) {
	m, id := c.migrator, c.room.Run.ID
	m.Directory.Do(func() {
		to := newerBuild(c.Epoch)
		passed = to != 0 && c.Epoch.Claims.Has(id)
		if passed {
			m.giveClaim(c.Epoch, id, to)
			c.redirect(to)
		}
	})
	return passed
}

// giveClaim passes on a world that is not running. The directory's lock is held.
func (m *Migrator) giveClaim(e *placement.Epoch, id tick.WorldID, to store.NodeID) {
	e.Claims.Send(to, true, Letter{}.Encode(m.Date()), []store.ClaimKey{id}, nil)
	e.Flush()
}

// sendWorldToParty sends back a party that this build cannot read, and sends the world that it wants after
// it. It reports false if that cannot be done. It is tried once for each transfer. The directory's lock
// is held.
func (m *Migrator) sendWorldToParty(e *placement.Epoch, letter *received) bool {
	h := letter.HandOff
	isFreshParty := !h.Moves && !h.Resent && h.Returned == ""
	if !isFreshParty || !e.Roster.ReadsMore(letter.from) || !e.Claims.Has(h.Destination) {
		return false
	}
	if m.Directory.Worlds.Latest(h.Destination) == nil { // It has only been placed here.
		m.giveClaim(e, h.Destination, letter.from)
	} else {
		// If the move fails, the party comes again, and is sent back.
		go func() { _ = m.move(e.Context, h.Destination, letter.from) }()
	}
	h.Resent = true
	m.send(e, letter.from, Letter{HandOff: h, WorldFollows: true}, nil)
	return true
}

// awaitPulled holds a room back while its world is on its way here.
func (c roomClaim) awaitPulled() {
	m, id := c.migrator, c.room.Run.ID
	var pulled bool
	m.Directory.Do(func() {
		pulled = m.pulled[id]
		delete(m.pulled, id)
	})
	if pulled {
		ctx, cancel := context.WithTimeout(c.Context(), pullTime)
		defer cancel()
		m.Until(ctx, func() bool { return c.Epoch.Claims.Has(id) })
	}
}
