package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// moveTime is how long a move waits for the world's last save, and for the other node's answer.
const moveTime = 15 * time.Second

var errAlone = errors.New("this server is not in a cluster")

// move is a world on its way from this node.
type move struct {
	room    *room
	carried bool // guarded by the node's mu
	outcome chan error
}

// refusedBy is a node's lasting refusal of a world.
type refusedBy struct{ error }

// move moves a world from whichever node has it to another, or with 0 to the least loaded. It returns once that has taken it.
func (n *Node) move(ctx context.Context, id sim.WorldID, to store.NodeID) error {
	m := n.cluster
	if m == nil {
		return errAlone
	}
	address := tick.WorldID{Kind: id.Kind, Key: id.Key}
	switch other, _, err := m.seek(ctx, store.ClaimKey(id)); {
	case err != nil:
		return err
	case other != 0 && id.Kind != "":
		_, err = m.ask(ctx, other, call{Verb: moveWorld, To: address, Node: to})
		return err
	}
	return m.moveTo(ctx, address, to)
}

// moveTo is move for one of this node's worlds.
func (m *member) moveTo(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	known := false
	m.node.locked(func() {
		roster := m.term.roster
		if to == 0 {
			to = roster.Place(true, m.term.id)
		}
		known = slices.ContainsFunc(roster.Peers(), func(peer store.Node) bool { return peer.ID == to && !peer.Draining })
	})
	if !known {
		return errors.New("there is no such other node that takes worlds")
	}
	return m.move(ctx, id, to)
}

func (m *member) move(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	n := m.node
	var mv *move
	n.locked(func() {
		if w := n.directory.Running(id); w != nil && m.moves[id] == nil && n.directory.Move(w, int64(to)) {
			mv = &move{room: roomOf(w), outcome: make(chan error, 1)}
			m.moves[id], mv.room.moving = mv, true
		}
	})
	if mv == nil {
		return fmt.Errorf("%s is not running on this node", id.String())
	}
	return outlast(ctx, func() error {
		defer n.locked(func() { delete(m.moves, id) })
		late := time.After(moveTime)
		for gone := mv.room.gone; ; {
			select {
			case err := <-mv.outcome:
				return err
			case <-gone:
				carried := false
				n.locked(func() { carried = mv.carried })
				if !carried {
					return fmt.Errorf("%s ended before it could move", id.String())
				}
				gone = nil
			case <-late:
				return fmt.Errorf("%s has not been taken by node %d within %v", id.String(), to, moveTime)
			}
		}
	})
}

// moved follows the registry's passing a world to a node. The node's mu is held.
func (m *member) moved(t *term, mv *move, node store.NodeID) {
	switch id := mv.room.place.ID; node {
	case 0:
		m.settleMove(id, errNoLease)
	case t.id:
		m.settleMove(id, errors.New("the node that it was sent to has gone, or is draining"))
		signal(t.renew)
	default:
		m.forwardPosts(mv.room, node)
	}
	mv.room.loseUnread("the world could not be moved")
}

func (m *member) settleMove(id tick.WorldID, outcome error) {
	m.term.freight.Unload(store.ClaimKey{Kind: id.Kind, Key: id.Key})
	if mv := m.moves[id]; mv != nil && len(mv.outcome) == 0 {
		mv.outcome <- outcome
	}
}
