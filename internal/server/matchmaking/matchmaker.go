// Package matchmaking turns the parties that wait in a game's queues into matches.
//
// Each node keeps its own players' tickets. In each round, one node collects the offers of all nodes,
// draws the matches, checks that their parties are still waiting, and has each node start its part. A
// lone server does the same, with no other node to ask.
package matchmaking

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// Period is the time between two rounds.
const Period = 250 * time.Millisecond

const (
	// maxOffered is how many parties a node offers to another in one round. They must fit in one
	// message between nodes.
	maxOffered = 4000
	// batchSize is how many matches are checked or started while the directory's lock is held once.
	batchSize = 64
	// leaderPatience is how long a node waits to be asked for its offers, before it matches its own
	// players by itself.
	leaderPatience = 2 * time.Second
)

// Offer is the parties that one node has ready in one queue, oldest first.
type Offer struct {
	Queue   string         `json:"queue"`
	Tickets []match.Ticket `json:"tickets"`
}

// Part is one node's part of a match.
type Part struct {
	World   tick.WorldID   `json:"world"`
	Size    int            `json:"size"`    // How many players all the parts have.
	Parties map[int]uint64 `json:"parties"` // The id of each party's ticket, by its number in the match.
}

// Peers is what a matchmaker needs of the other nodes. A node that does not answer is left out of
// each result.
type Peers interface {
	// Leads reports whether this node matches for all.
	Leads() bool
	// CollectOffers calls each other node's Matchmaker.Offers.
	CollectOffers() map[store.NodeID][]Offer
	// CheckParts calls Matchmaker.Stale on each node that has parts.
	CheckParts(parts map[store.NodeID][]Part) map[store.NodeID][]tick.WorldID
	// StartParts calls Matchmaker.Start on each node that has parts.
	StartParts(parts map[store.NodeID][]Part)
}

// self stands for this node among the others, none of which has the id 0.
const self store.NodeID = 0

// Config is what a matchmaker is made from.
type Config struct {
	Game      *rules.Game
	Directory *players.Directory
	Peers     Peers
	Secret    func() string // It returns upper-case letters and digits that nobody can guess.
	// OnError is told of a fault in a game's own matcher.
	OnError func(queue string, err error)
}

// Matchmaker is one node's part in matchmaking.
type Matchmaker struct {
	config  Config
	matcher match.Matcher // Only Round uses it.

	mu      sync.Mutex
	offered map[uint64]players.Party // The parties of the last offers, by their tickets' ids.
	askedAt time.Time                // When a leader last asked for offers, having had the ones before.
}

// New makes a matchmaker, which does nothing until Round is called.
func New(config Config) *Matchmaker { return &Matchmaker{config: config} }

// Round matches every queue once. It may be slow, since it runs a game's own matcher and waits for
// other nodes, but it holds no lock meanwhile. One goroutine at a time calls it.
func (m *Matchmaker) Round() {
	peers := m.config.Peers
	offers := map[store.NodeID][]Offer{}
	if peers.Leads() {
		maps.Copy(offers, peers.CollectOffers())
	} else if m.hasLeader() {
		return
	}
	offers[self] = m.offers(math.MaxInt)

	parts := map[store.NodeID][]Part{}
	for _, queue := range m.config.Game.Queues {
		m.draw(queue, offers, parts)
	}
	own := parts[self]
	delete(parts, self)

	// A match is cancelled if somebody has left it since the offers were made, or if one of its nodes
	// does not answer. Its other players have heard nothing, and wait on.
	cancelled := m.checkPeers(parts)
	m.inBatches(own, func(batch []Part) {
		for _, id := range m.stale(batch) {
			cancelled[id] = true
		}
		m.start(without(batch, cancelled))
	})
	for node := range parts {
		parts[node] = without(parts[node], cancelled)
	}
	peers.StartParts(parts)
}

// inBatches calls work for a few parts at a time, with the directory's lock held. Logins, travel
// and ticks get their turn in between.
func (m *Matchmaker) inBatches(parts []Part, work func([]Part)) {
	for batch := range slices.Chunk(parts, batchSize) {
		m.config.Directory.Do(func() { work(batch) })
		runtime.Gosched()
	}
}

func (m *Matchmaker) hasLeader() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.askedAt) < leaderPatience
}

// checkPeers returns the worlds of the matches that other nodes cannot start.
func (m *Matchmaker) checkPeers(parts map[store.NodeID][]Part) map[tick.WorldID]bool {
	cancelled := map[tick.WorldID]bool{}
	answers := m.config.Peers.CheckParts(parts)
	for node := range parts {
		stale, answered := answers[node]
		for _, id := range stale {
			cancelled[id] = true
		}
		if !answered {
			for _, part := range parts[node] {
				cancelled[part.World] = true
			}
		}
	}
	return cancelled
}

func without(parts []Part, cancelled map[tick.WorldID]bool) []Part {
	return slices.DeleteFunc(parts, func(part Part) bool { return cancelled[part.World] })
}
