package migration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// moveTime is how long a move waits for the world's last save, and for the other node's answer.
const moveTime = 15 * time.Second

// move is a world on its way from this node.
type move struct {
	room    *room.Room
	outcome chan error // It gets one value.
}

// refusal is a node's lasting refusal of a world.
type refusal struct{ error }

// Move implements core.Operations. It returns once the other node has taken the world.
func (m *Migrator) Move(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	at, err := m.placer.Seek(ctx, id)
	if err != nil {
		return err
	}
	if at.Other != 0 && !claims.IsSeat(id) {
		_, err = m.rpc.Ask(ctx, at.Other, rpc.Call{Verb: rpc.MoveWorld, World: id, Node: to})
		return err
	}
	return m.MoveOwn(ctx, id, to)
}

// MoveOwn is Move for one of this node's worlds.
func (m *Migrator) MoveOwn(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	e := m.placer.Epoch()
	if to == 0 {
		to = e.Roster.Place(true, e.ID)
	}
	if !slices.ContainsFunc(e.Roster.OpenPeers(), func(peer store.Node) bool { return peer.ID == to }) {
		return errors.New("there is no such other node that takes worlds")
	}
	return m.move(ctx, id, to)
}

func (m *Migrator) move(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	var mv *move
	m.Directory.Do(func() {
		r := m.Rooms.Latest(id)
		if r != nil && m.moves[id] == nil && m.Directory.Move(r.Run, to) {
			mv = &move{room: r, outcome: make(chan error, 1)}
			m.moves[id] = mv
		}
	})
	if mv == nil {
		return fmt.Errorf("%s is not running on this node", id)
	}
	return wait.Detached(ctx, func() error {
		defer m.Directory.Do(func() { delete(m.moves, id) })
		return m.awaitMove(mv, to)
	})
}

func (m *Migrator) awaitMove(mv *move, to store.NodeID) error {
	run := mv.room.Run
	timeout := time.After(moveTime)
	gone := mv.room.Gone()
	for {
		select {
		case err := <-mv.outcome:
			return err
		case <-gone:
			var sent bool
			m.Directory.Do(func() { sent = run.State() == worlds.Moved })
			if !sent {
				return fmt.Errorf("%s ended before it could move", run.ID)
			}
			gone = nil
		case <-timeout:
			return fmt.Errorf("%s has not been taken by node %d within %v", run.ID, to, moveTime)
		}
	}
}

// worldSent follows the registry's passing a world to a node. The directory's lock is held.
func (m *Migrator) worldSent(e *placement.Epoch, mv *move, node store.NodeID) {
	id := mv.room.Run.ID
	switch node {
	case 0:
		m.settleMove(id, lease.ErrLapsed)
	case e.ID:
		m.settleMove(id, errors.New("the node that it was sent to has gone, or is draining"))
		e.RenewNow()
	}
}

// settleMove ends the wait for a world's move. The directory's lock is held.
func (m *Migrator) settleMove(id tick.WorldID, outcome error) {
	m.inFlight.remove(id)
	if mv := m.moves[id]; mv != nil && len(mv.outcome) == 0 {
		mv.outcome <- outcome
	}
}
