package coordinator

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/storage/store"
)

// This file implements core.Operations.

// surveyTime is how long the console waits for the other nodes to list their worlds.
const surveyTime = time.Second

// Nodes lists the nodes as this one last saw them.
func (c *Coordinator) Nodes() []core.NodeStatus {
	e := c.placer.Epoch()
	statuses := []core.NodeStatus{}
	for _, node := range e.Roster.Nodes() {
		status := core.NodeStatus{
			ID:      node.ID,
			URL:     node.URL,
			Self:    node.ID == e.ID,
			State:   "serving",
			Worlds:  node.Worlds,
			Players: node.Players,
		}
		if e.Roster.URL(node.ID) == "" || e.Lapsed() {
			status.State = "silent"
		} else if node.Draining {
			status.State = "draining"
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// PeerWorlds asks each other node for its worlds.
func (c *Coordinator) PeerWorlds(query console.WorldsQuery) (self int64, others map[int64]console.Worlds) {
	self = int64(c.placer.Epoch().ID)
	others = map[int64]console.Worlds{}
	answers, _ := c.askPeers(surveyTime, rpc.Call{Verb: rpc.SurveyWorlds, Query: query})
	for node, answer := range answers {
		others[int64(node)] = answer.Worlds
	}
	return self, others
}

// AnnounceOnPeers sends a text to the other nodes' clients.
func (c *Coordinator) AnnounceOnPeers(text string) (clients, silentNodes int) {
	answers, failures := c.askPeers(lease.CallTime, rpc.Call{Verb: rpc.Announce, Text: text})
	for _, answer := range answers {
		clients += answer.Count
	}
	return clients, len(failures)
}

// ReopenOnPeers lets a stopped world run again on the other nodes.
func (c *Coordinator) ReopenOnPeers(id tick.WorldID) {
	c.rpc.Tell(rpc.Everyone, rpc.Call{Verb: rpc.ReopenWorld, World: id})
}

// Move moves a world to another node.
func (c *Coordinator) Move(ctx context.Context, id tick.WorldID, to store.NodeID) error {
	return c.migrator.Move(ctx, id, to)
}

// Drain moves every world to the other nodes.
func (c *Coordinator) Drain(ctx context.Context) (moved int, err error) { return c.migrator.Drain(ctx) }
