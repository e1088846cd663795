package migration

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/server/worlds"
)

// A request is worked on once, by the node on which it was made. If its world has moved by the time
// that the reply is ready, the reply follows the world over the bus. If it is lost on the way, the
// request times out, since it is a timer in its world.

const (
	// forwardTime is how long a node looks for the world that a reply is for.
	forwardTime = 5 * time.Second
	// lastRepliesTime is how long a shutdown waits for the replies to the worlds that it has moved.
	lastRepliesTime = 5 * time.Second
)

// Release implements room.Claim.
func (c roomClaim) Release(how players.Ending) {
	c.RoomClaim.Release(how)
	run := c.room.Run
	if run.State() == worlds.Moved {
		c.room.ForwardReplies(func(reply tick.Reply) { c.migrator.forwardReply(c.Epoch, run.ID, reply) })
	}
}

// forwardReply takes a reply to wherever its world is now. It never waits.
func (m *Migrator) forwardReply(e *placement.Epoch, id tick.WorldID, reply tick.Reply) {
	if reply.TimedOut {
		return // The world's own timer says so too.
	}
	m.forwarding.Add(1)
	go func() {
		defer m.forwarding.Add(-1)
		ctx, cancel := context.WithTimeout(e.Context, forwardTime)
		defer cancel()
		for !m.tryToForward(ctx, id, reply) {
			if !wait.Sleep(ctx, 50*time.Millisecond) {
				return
			}
		}
	}()
}

// tryToForward reports false if the world is still between two nodes.
func (m *Migrator) tryToForward(ctx context.Context, id tick.WorldID, reply tick.Reply) (done bool) {
	var before, here *room.Room
	m.Directory.Do(func() { before = m.Rooms.Latest(id) })
	at, err := m.placer.Seek(ctx, id)
	m.Directory.Do(func() { here = m.Rooms.Latest(id) })
	switch {
	case err != nil: // The time is up, or this node's lease has lapsed.
	case at.Other != 0:
		call := rpc.Call{Verb: rpc.DeliverReply, World: id, Request: reply.ID, Text: reply.Error}
		if reply.Event != nil {
			call.Event = m.Repository.EncodeEvent(reply.Event, reply.Sent)
		}
		m.rpc.Tell(at.Other, call)
	case at.Here && (here == nil || here != before):
		return false
	case at.Here:
		here.Reply(reply)
	}
	return true
}

// ReceiveReply takes a reply that has followed its world from another node.
func (m *Migrator) ReceiveReply(e *placement.Epoch, call rpc.Call) {
	reply := tick.Reply{ID: call.Request, Error: call.Text}
	if call.Event != nil {
		event, sent, err := m.Repository.DecodeEvent(e.Context, call.Event)
		if err != nil {
			reply.Error = "the reply came from a build that this one cannot read: " + err.Error()
		} else {
			reply.Event = event
			reply.Sent = sent
		}
	}
	m.forwardReply(e, call.World, reply)
}

// awaitLastReplies keeps a node that has been emptied from shutting down under its worlds' requests.
func (m *Migrator) awaitLastReplies(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastRepliesTime)
	defer cancel()
	m.Until(ctx, func() bool { return !m.Router.IsServing() && m.forwarding.Load() == 0 })
}
