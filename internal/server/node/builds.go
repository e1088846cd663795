package node

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/storage/store"
)

// During a deploy, a node may meet what only a newer build can read. It then passes the world or the player to one.

// pullTime is how long a party waits for a world that is being sent to it.
const pullTime = 2 * time.Second

// newerBuild returns a node that can read more than this one, or 0. The node's mu is held.
func (t *term) newerBuild() store.NodeID {
	if to := t.roster.Place(true, t.id); t.roster.ReadsMore(to) {
		return to
	}
	return 0
}

// toNewerBuild returns the goodbye for a client whose character cannot be read, or nil if no node would do better.
func (m *member) toNewerBuild() (goodbye *wire.Goodbye) {
	m.node.locked(func() {
		if to := m.term.newerBuild(); to != 0 {
			goodbye = wire.MovedTo(m.term.roster.URL(to))
		}
	})
	return goodbye
}

// handOff gives away a world that cannot be read, and reports whether any node would do better.
func (m *member) handOff(r *room) (done bool) {
	t, name := r.term, store.ClaimKey(r.id)
	m.node.locked(func() {
		to := t.newerBuild()
		done = to != 0 && t.claims.Has(name)
		if done {
			t.claims.Send(to, true, letter{}.encode(m.node.date()), []store.ClaimKey{name}, nil)
			t.flush()
			m.passOn(r, to)
		}
	})
	return done
}

// yield sends back a party that cannot be read, and sends the world that it wants after it, if that can be done. It is
// tried once for each journey. The node's mu is held.
func (m *member) yield(t *term, l opened) bool {
	p := l.Parcel
	if p.Moves || p.Again || p.Returned != "" || !t.roster.ReadsMore(l.from) {
		return false
	}
	w, name := m.node.directory.Running(p.Run), store.ClaimKey{Kind: p.Run.Kind, Key: p.Run.Key}
	switch {
	case !t.claims.Has(name):
		return false
	case w == nil: // it has only been placed here
		t.claims.Send(l.from, true, letter{}.encode(m.node.date()), []store.ClaimKey{name}, nil)
	default:
		go func() { _ = m.move(t.ctx, p.Run, l.from) }() // if it fails, the party comes again and is turned back
	}
	p.Again = true
	m.send(t, l.from, letter{Parcel: p, Yields: true}, nil)
	return true
}

// awaitPulled holds a room back while its world is on its way here.
func (m *member) awaitPulled(r *room) {
	pulled := false
	m.node.locked(func() {
		pulled = m.pulled[r.place.ID]
		delete(m.pulled, r.place.ID)
	})
	if pulled {
		ctx, cancel := context.WithTimeout(r.saving, pullTime)
		defer cancel()
		m.until(ctx, func() bool { return r.term.claims.Has(store.ClaimKey(r.id)) })
	}
}
