package node

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

const (
	drainTime  = 5 * time.Minute
	surveyTime = time.Second // for the other nodes to list their worlds
)

type nodeRow struct {
	ID      store.NodeID `json:"id"`
	URL     string       `json:"url"`
	Self    bool         `json:"self"`
	State   string       `json:"state"` // serving, draining or silent
	Worlds  int          `json:"worlds"`
	Players int          `json:"players"`
}

type moveOrder struct {
	World string       `json:"world"`
	Node  store.NodeID `json:"node"` // 0 for the least loaded
}

type movedWorlds struct {
	Moved int `json:"moved"`
}

// serveCluster puts the operator's calls about the cluster behind the admin token.
func (n *Node) serveCluster() {
	n.console.Handle(console.API+"nodes", console.Call(n.listNodes))
	n.console.Handle("POST "+console.API+"move", console.Call(func(ctx context.Context, order moveOrder) (movedWorlds, error) {
		kind, key, _ := strings.Cut(order.World, "/")
		if err := n.move(ctx, sim.WorldID{Kind: kind, Key: key}, order.Node); err != nil {
			return movedWorlds{}, console.Refuse(http.StatusConflict, "%v", err)
		}
		n.log.Direct().Info("operator moved a world", "world", order.World)
		return movedWorlds{1}, nil
	}))
	n.console.Handle("POST "+console.API+"drain", console.Call(func(ctx context.Context, _ struct{}) (movedWorlds, error) {
		ctx, cancel := context.WithTimeout(ctx, drainTime)
		defer cancel()
		moved, err := n.drain(ctx)
		if err != nil {
			return movedWorlds{}, console.Refuse(http.StatusConflict, "%v", err)
		}
		n.log.Direct().Info("operator drained this node", "worlds", moved)
		return movedWorlds{moved}, nil
	}))
}

// listNodes gives none for a lone server.
func (n *Node) listNodes(context.Context, struct{}) ([]nodeRow, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	rows := []nodeRow{}
	if n.cluster == nil {
		return rows, nil
	}
	t := n.cluster.term
	for _, node := range t.roster.Nodes() {
		row := nodeRow{node.ID, node.URL, node.ID == t.id, "serving", node.Worlds, node.Players}
		if t.roster.URL(node.ID) == "" || t.ctx.Err() != nil {
			row.State = "silent"
		} else if node.Draining {
			row.State = "draining"
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// kick ends a player's seat on whichever node has it. One that no node has is claimed, so that a login which has missed
// a ban is sent here, and looks for it again.
func (m *member) kick(ctx context.Context, player, reason string) (seated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, controlTime)
	defer cancel()
	other, _, err := m.withSeat(ctx, player, func() { seated = m.node.kickLocked(player, reason) })
	if other == 0 {
		return seated, err
	}
	a, err := m.ask(ctx, other, call{Verb: kickPlayer, Player: player, Text: reason})
	if err != nil {
		err = fmt.Errorf("the player is on node %d, and has not been kicked: %w", other, err)
	}
	return a.Count > 0, err
}

// OtherWorlds implements console.Server.
func (n operator) OtherWorlds(q console.WorldsQuery) (self int64, others map[int64]console.Worlds) {
	if n.cluster == nil {
		return 0, nil
	}
	n.locked(func() { self = int64(n.cluster.term.id) })
	others = map[int64]console.Worlds{}
	for node, a := range n.cluster.askAll(surveyTime, func(store.NodeID) (call, bool) { return call{Verb: surveyWorlds, Query: q}, true }) {
		others[int64(node)] = a.Worlds
	}
	return self, others
}

// announce sends a text to the clients of every node.
func (m *member) announce(text string) (clients int, err error) {
	clients, silent := m.node.announce(tick.WorldID{}, text), 0
	for _, a := range m.askAll(controlTime, func(store.NodeID) (call, bool) { silent++; return call{Verb: announceText, Text: text}, true }) {
		clients, silent = clients+a.Count, silent-1
	}
	if silent > 0 {
		err = fmt.Errorf("it was sent to %d clients, but %d of the nodes did not answer", clients, silent)
	}
	return clients, err
}
