package node

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	maxOffered = 4000 // parties of one node in one round; they must fit in one message of NATS
	// unpolledTime is how long a node waits to be asked for its tickets before it matches them by itself.
	unpolledTime = 2 * time.Second
	listTime     = 250 * time.Millisecond // for which other nodes' lists are kept
	poolTime     = 500 * time.Millisecond // for which another node's answer is waited for
)

// match is one round of every queue, over all the nodes that answer if this one leads.
func (m *member) match() {
	n, leads := m.node, m.leads()
	offers := map[int64][]players.Offer{}
	if leads {
		offers = m.collectOffers()
	}
	var self int64
	n.locked(func() {
		self = int64(m.term.id)
		if leads || time.Since(m.polled) >= unpolledTime {
			offers[self] = n.directory.Offers(maxOffered)
		}
	})
	calls := map[int64][]players.Call{}
	for _, q := range n.config.Rules.Queues {
		drawn, err := n.directory.Draw(q, offers)
		if err != nil {
			n.log.Limited(slog.LevelError, "a queue's Match went wrong", q.Name, "queue", q.Name, "error", err)
		}
		for node := range drawn {
			calls[node] = append(calls[node], drawn[node]...)
		}
	}
	m.dropStale(calls, self)
	n.locked(func() { n.directory.Answer(calls[self]) })
	m.askAll(poolTime, func(node store.NodeID) (call, bool) {
		return call{Verb: startMatches, Matches: calls[int64(node)]}, len(calls[int64(node)]) > 0
	})
}

// dropStale cancels the matches that somebody has left since the offers were made, or that have a part on a node which
// does not answer. Their other players have heard nothing, and wait on.
func (m *member) dropStale(calls map[int64][]players.Call, self int64) {
	answers := m.askAll(poolTime, func(node store.NodeID) (call, bool) {
		return call{Verb: checkMatches, Matches: calls[int64(node)]}, len(calls[int64(node)]) > 0
	})
	m.node.locked(func() { answers[store.NodeID(self)] = answer{Stale: m.node.directory.Stale(calls[self])} })
	stale := map[tick.WorldID]bool{}
	for node, parts := range calls {
		a, answered := answers[store.NodeID(node)]
		for _, world := range a.Stale {
			stale[world] = true
		}
		for _, part := range parts {
			stale[part.World] = stale[part.World] || !answered
		}
	}
	for node := range calls {
		calls[node] = slices.DeleteFunc(calls[node], func(part players.Call) bool { return stale[part.World] })
	}
}

// collectOffers asks the other nodes for their tickets. One whose offers do not come is told so, and matches its own.
func (m *member) collectOffers() map[int64][]players.Offer {
	answers, failures := m.poll(poolTime, func(node store.NodeID) (call, bool) {
		return call{Verb: offerTickets, Unheard: m.unheard[node] != nil}, true
	})
	for node, err := range failures {
		if m.unheard[node] != nil && !m.busDown.Load() && m.node.life.Err() == nil { // once is what any node's leaving may cause
			m.node.log.Limited(slog.LevelWarn, "a node's tickets do not reach this one, so its players are matched only with each other", "", "node", node, "error", err)
		}
	}
	m.unheard = failures
	offers := map[int64][]players.Offer{}
	for node, a := range answers {
		offers[int64(node)] = a.Offers
	}
	return offers
}

// lists keeps what other nodes have listed, so that clients' asking costs the cluster no more than a few calls a second.
type lists struct {
	mu       sync.Mutex
	fetched  time.Time
	listings []players.Listing
}

// withOthers adds the other nodes' listed worlds to this one's. One that has just moved is given once.
func (m *member) withOthers(own []players.Listing) []players.Listing {
	l := &m.lists
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.fetched) >= listTime {
		l.listings = nil
		for _, a := range m.askAll(poolTime, func(store.NodeID) (call, bool) { return call{Verb: listWorlds}, true }) {
			l.listings = append(l.listings, a.Listings...)
		}
		l.fetched = time.Now()
	}
	seen := map[store.ClaimKey]bool{}
	return slices.DeleteFunc(append(own, l.listings...), func(listing players.Listing) bool {
		name := store.ClaimKey{Kind: listing.Kind, Key: listing.Key}
		defer func() { seen[name] = true }()
		return seen[name]
	})
}
