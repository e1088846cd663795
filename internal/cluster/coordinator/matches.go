package coordinator

import (
	"log/slog"

	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/storage/store"
)

// This file implements matchmaking.Peers. Only the matchmaker's goroutine calls it.

// CollectOffers asks the other nodes for their tickets. A node whose offers did not come in the last round
// is told so, and then matches its own players.
func (c *Coordinator) CollectOffers() map[store.NodeID][]matchmaking.Offer {
	calls := map[store.NodeID]rpc.Call{}
	for _, peer := range c.placer.Epoch().Roster.Peers() {
		calls[peer.ID] = rpc.Call{Verb: rpc.OfferTickets, OffersLost: c.lostOffers[peer.ID] != nil}
	}
	answers, failures := c.rpc.AskEach(c.core.Serving, answerTime, calls)
	for node, err := range failures {
		// Any node's leaving may cause one failure, so only a second is logged.
		if c.lostOffers[node] != nil && !c.rpc.Down() && !c.core.ShuttingDown() {
			const message = "a node's tickets do not reach this one, so its players are matched only with each other"
			c.core.Log.Limited(slog.LevelWarn, message, "", "node", node, "error", err)
		}
	}
	c.lostOffers = failures

	offers := map[store.NodeID][]matchmaking.Offer{}
	for node, answer := range answers {
		offers[node] = answer.Offers
	}
	return offers
}

// CheckParts asks each node which of its parts somebody has left.
func (c *Coordinator) CheckParts(parts map[store.NodeID][]matchmaking.Part) map[store.NodeID][]tick.WorldID {
	stale := map[store.NodeID][]tick.WorldID{}
	for node, answer := range c.sendParts(rpc.CheckMatches, parts) {
		stale[node] = answer.Stale
	}
	return stale
}

// StartParts has each node start its parts.
func (c *Coordinator) StartParts(parts map[store.NodeID][]matchmaking.Part) {
	c.sendParts(rpc.StartMatches, parts)
}

func (c *Coordinator) sendParts(verb rpc.Verb, parts map[store.NodeID][]matchmaking.Part) map[store.NodeID]rpc.Answer {
	calls := map[store.NodeID]rpc.Call{}
	for node := range parts {
		if len(parts[node]) > 0 {
			calls[node] = rpc.Call{Verb: verb, Matches: parts[node]}
		}
	}
	answers, _ := c.rpc.AskEach(c.core.Serving, answerTime, calls)
	return answers
}
