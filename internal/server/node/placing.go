package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// A world that opens waits this long for the seats of its players who have logged in at other nodes, and are on their way.
const latecomerTime, latecomerPause = time.Second, 25 * time.Millisecond

// claimWorld finds out which node has a world, and places it if none has. It is called, and calls done, with the node's mu held.
func (m *member) claimWorld(t *term, name store.ClaimKey, saved bool, done func(store.NodeID)) {
	candidate := t.roster.Place(saved)
	t.claims.Claim(name, cmp.Or(candidate, t.id), func(outcome store.Outcome) {
		if !outcome.Made {
			t.roster.Unplace(candidate)
		}
		done(outcome.Node)
	})
	t.flush()
}

// flush has the orders that are waiting sent.
func (t *term) flush() {
	if t.claims.Waiting() {
		signal(t.exchange)
	}
}

// place reports whether a room is to run here. If not, it has ended.
func (m *member) place(r *room) bool {
	n, t, name, here := m.node, r.term, store.ClaimKey(r.id), make(chan bool, 1)
	placed := func(node store.NodeID) {
		here <- node == t.id
		switch node {
		case t.id:
		case 0:
			r.endLocked(players.Unloaded)
		default:
			m.passOn(r, node)
		}
	}
	m.awaitPulled(r)
	n.locked(func() {
		if !r.place.Sought {
			m.claimWorld(t, name, false, placed)
			return
		}
		t.claims.SeekKey(name.Key, func(outcome store.Outcome) {
			switch {
			case outcome.Node != 0 && outcome.Node != t.id && !t.claims.Has(name): // which has come since the answer
				placed(outcome.Node)
			case r.place.Sought && (!r.summoned || !t.claims.Has(name)):
				here <- false
				r.endLocked(players.Missing)
			default:
				m.claimWorld(t, name, false, placed)
			}
		})
		t.flush()
	})
	return <-here
}

// passOn ends a room that never ran, and sends all that was meant for it to the node that has its world. The node's mu is held.
func (m *member) passOn(r *room, node store.NodeID) {
	n := m.node
	r.away = node
	delete(n.rooms, r)
	n.directory.Elsewhere(r.place, int64(node))
	m.forwardPosts(r, node)
	if r.summoned {
		m.summonAt(r.term, node, r.id)
	}
	close(r.gone)
}

// summonAt has a node open a world. The node's mu is held.
func (m *member) summonAt(t *term, node store.NodeID, id sim.WorldID) {
	m.send(t, node, letter{Open: tick.WorldID{Kind: id.Kind, Key: id.Key}}, nil)
}

// claimHeld claims the seats of the players whom a world holds, and reads their characters once it has.
func (m *member) claimHeld(r *room) (map[string]*tick.Character, error) {
	n, t := m.node, r.term
	var began time.Time // at the first claim, however long the store has taken until then
	for {
		n.locked(func() { r.mark = t.claims.Mark() })
		held, err := r.keeper.saves.Held(t.ctx)
		if began.IsZero() {
			began = time.Now()
		}
		if err != nil || time.Since(began) > 2*latecomerTime {
			return held, err
		}
		gained, awaited := m.claimSeats(r, held)
		if !gained && (!awaited || time.Since(began) > latecomerTime) {
			return held, nil
		}
		if !gained {
			pause(t.ctx, latecomerPause)
		}
	}
}

// claimSeats reports whether a seat has become this node's since the room's mark, and whether another node has the seat
// of a player who never left the world.
func (m *member) claimSeats(r *room, held map[string]*tick.Character) (gained, awaited bool) {
	t, asked, answers := r.term, 0, make(chan struct{}, len(held))
	m.node.locked(func() {
		r.unpin()
		for player, character := range held {
			m.pinned[player]++
			r.pinned = append(r.pinned, player)
			if name := cluster.Seat(player); !t.claims.HasHad(name, r.mark) {
				asked++
				t.claims.Claim(name, t.id, func(outcome store.Outcome) {
					gained = gained || outcome.Node == t.id
					awaited = awaited || outcome.Node != t.id && resume.Of(character).Present
					answers <- struct{}{}
				})
			}
		}
		t.flush()
	})
	for range asked {
		<-answers
	}
	return gained, awaited
}

// keepOwn leaves out the characters that another node may have written since they were read. The node's mu is held.
func (r *room) keepOwn(held map[string]*tick.Character) {
	maps.DeleteFunc(held, func(player string, _ *tick.Character) bool {
		return !r.term.claims.HasHad(cluster.Seat(player), r.mark)
	})
}

// unpin is called with the node's mu held.
func (r *room) unpin() {
	for _, player := range r.pinned {
		r.node.cluster.unpin(player)
	}
	r.pinned = nil
}

// unpin lets a seat's claim go, once nothing else uses it. The node's mu is held.
func (m *member) unpin(player string) {
	m.pinned[player]--
	if m.pinned[player] == 0 {
		delete(m.pinned, player)
	}
}

// ended keeps a draining node from running a world again. The node's mu is held.
func (m *member) ended(r *room) {
	if m.draining {
		m.release(r.term, store.ClaimKey(r.id))
	}
}

// release frees a name at once, unless the node is stopping. It then keeps all until it leaves: a world so as to be an
// orphan, which another node opens, and a seat because its session is yet to be parked. The node's mu is held.
func (m *member) release(t *term, name store.ClaimKey) {
	if t.claims.Has(name) && m.node.life.Err() == nil {
		t.claims.Release(name)
		t.flush()
	}
}

// sweep releases the claims that are no longer used. The node's mu is held.
func (m *member) sweep(now time.Time) {
	directory := m.node.directory
	m.term.claims.Sweep(now, func(name store.ClaimKey) bool {
		if name.Kind == "" {
			return directory.Knows(name.Key) || m.pinned[name.Key] > 0
		}
		return directory.Running(tick.WorldID{Kind: name.Kind, Key: name.Key}) != nil
	})
	m.term.flush()
}

// seek returns the other node that has a seat or a world, or 0. here says that this one has.
func (m *member) seek(ctx context.Context, name store.ClaimKey) (other store.NodeID, here bool, err error) {
	return m.find(ctx, func(claims *cluster.Claims, done func(store.Outcome)) { claims.Seek(name, done) })
}

func (m *member) find(ctx context.Context, order func(*cluster.Claims, func(store.Outcome))) (other store.NodeID, here bool, err error) {
	var t *term
	answer := make(chan store.NodeID, 1)
	m.node.locked(func() {
		t = m.term
		order(t.claims, func(outcome store.Outcome) { answer <- outcome.Node })
		t.flush()
	})
	select {
	case node := <-answer:
		if node == t.id {
			return 0, true, nil
		} else if t.ctx.Err() != nil {
			return 0, false, errNoLease
		}
		return node, false, nil
	case <-ctx.Done():
		return 0, false, ctx.Err()
	}
}

// checkAddress refuses the name of a match or a private world that no node has.
func (m *member) checkAddress(ctx context.Context, to tick.WorldID) error {
	if !rules.IsSecret(to.Key) {
		return nil
	}
	other, here, err := m.seek(ctx, store.ClaimKey{Kind: to.Kind, Key: to.Key})
	if err == nil && other == 0 && !here {
		return errors.New(rules.NoSuchWorld)
	}
	return err
}

// runsElsewhere reports whether another node has the world for which a character has left its last.
func (m *member) runsElsewhere(character *tick.Character, holder tick.WorldID) bool {
	if holder.Kind == "" || resume.Of(character).Present {
		return false
	}
	other, _, _ := m.seek(m.node.life, store.ClaimKey{Kind: holder.Kind, Key: holder.Key})
	return other != 0
}
