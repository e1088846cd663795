// Package cluster decides what a node may do: whether its lease holds, who has died, where a world goes, and which worlds
// and seats are its own, and the date. Its types are state machines. They are given the registry's answers and the time, by one
// goroutine at a time, and the time is only ever compared with itself.
package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// BeatPeriod is how often a node renews its lease.
	BeatPeriod = 500 * time.Millisecond
	// LeaseTime is how long a node's beat may be seen to stand still before it is expelled.
	LeaseTime = 5 * time.Second
	// tenure is how long a node runs on without a renewal. It has stopped before any other can take its place.
	tenure = LeaseTime - BeatPeriod
	// quietTime is how long a beat may stand still before its node is sent no new worlds, and no clients.
	quietTime = 4 * BeatPeriod
	// blindTime is the gap in a node's own renewals after which it starts every count again, since the registry may
	// have been away for all alike.
	blindTime = 4 * BeatPeriod

	// newcomers is how many players a world that has just been placed is reckoned to bring.
	newcomers = 2
)

// Roster is one node's view of them all.
type Roster struct {
	self    store.NodeID
	renewed time.Time // when the last renewal that succeeded was sent
	members []*member // in order of id
}

type member struct {
	store.Node
	seen   time.Time // when its beat was first seen to be what it is
	placed int       // load that it has been sent, and has not reported
}

// NewRoster starts the view of a node that asked to be enrolled at a time.
func NewRoster(self store.NodeID, asked time.Time) *Roster {
	return &Roster{self: self, renewed: asked}
}

// Renewed takes the answer to a renewal, and reports whether there is a node in it that was not known.
func (r *Roster) Renewed(sent, answered time.Time, nodes []store.Node) (newcomer bool) {
	blind := answered.Sub(r.renewed) > blindTime
	members := make([]*member, len(nodes))
	for i, node := range nodes {
		m := r.member(node.ID)
		if m == nil {
			m, newcomer = &member{seen: answered}, true
		}
		if m.Beat != node.Beat {
			m.seen, m.placed = answered, m.placed/2 // its report may be from before they arrived
		} else if blind {
			m.seen = answered
		}
		m.Node, members[i] = node, m
	}
	r.renewed, r.members = sent, members
	return newcomer
}

func (r *Roster) member(id store.NodeID) *member {
	if i, found := slices.BinarySearchFunc(r.members, id, func(m *member, id store.NodeID) int { return cmp.Compare(m.ID, id) }); found {
		return r.members[i]
	}
	return nil
}

// Expiry returns when the node must stop, unless it has renewed its lease.
func (r *Roster) Expiry() time.Time { return r.renewed.Add(tenure) }

// still returns for how long a member is known not to have beaten.
func (r *Roster) still(m *member) time.Duration { return r.renewed.Sub(m.seen) }

func (r *Roster) lively(m *member) bool { return m.Beat > 0 && r.still(m) < quietTime }

// Overdue returns the nodes that are to be expelled.
func (r *Roster) Overdue() (nodes []store.Node) {
	for _, m := range r.members {
		if r.still(m) >= LeaseTime {
			nodes = append(nodes, m.Node)
		}
	}
	return nodes
}

// Leads reports whether this node does the cluster's chores. That is the oldest that is not draining, if any is not.
// For a moment two may, or none, so no chore may depend on it for safety.
func (r *Roster) Leads() bool {
	first := max(slices.IndexFunc(r.members, func(m *member) bool { return !m.Draining }), 0)
	return len(r.members) > 0 && r.members[first].ID == r.self
}

// Draining reports whether the registry has this node down as draining, and so places nothing more on it.
func (r *Roster) Draining() bool {
	self := r.member(r.self)
	return self != nil && self.Draining
}

// URL returns where to send a client for a node, or "" if that is not known to be alive.
func (r *Roster) URL(id store.NodeID) string {
	if m := r.member(id); m != nil && r.lively(m) {
		return m.URL
	}
	return ""
}

// Peers returns the other nodes that seem to be alive.
func (r *Roster) Peers() (nodes []store.Node) {
	for _, m := range r.members {
		if m.ID != r.self && r.lively(m) {
			nodes = append(nodes, m.Node)
		}
	}
	return nodes
}

// Nodes returns them all, in order of id.
func (r *Roster) Nodes() (nodes []store.Node) {
	for _, m := range r.members {
		nodes = append(nodes, m.Node)
	}
	return nodes
}

// Place chooses the node for a world: the least loaded, and of equals this one, whose clients then need not move. For a
// world that has been saved, the builds that can read the most come first. For any other, those that can read as much as
// this one's, whose characters are to go there. It returns 0 if none will do.
func (r *Roster) Place(saved bool, except ...store.NodeID) store.NodeID {
	var best *member
	enough := 0
	if self := r.member(r.self); self != nil && !saved {
		enough = self.SchemaMismatches
	}
	for _, m := range r.members {
		if m.Draining || !r.lively(m) || slices.Contains(except, m.ID) {
			continue
		}
		order := -1
		if best != nil {
			order = cmp.Or(cmp.Compare(max(m.SchemaMismatches, enough), max(best.SchemaMismatches, enough)), cmp.Compare(m.load(), best.load()))
		}
		if order < 0 || order == 0 && m.ID == r.self {
			best = m
		}
	}
	if best == nil {
		return 0
	}
	best.placed += 1 + newcomers
	return best.ID
}

// ReadsMore reports whether a node takes worlds, and has a build that can read more than this one's.
func (r *Roster) ReadsMore(id store.NodeID) bool {
	m, self := r.member(id), r.member(r.self)
	return m != nil && self != nil && r.lively(m) && !m.Draining && m.SchemaMismatches < self.SchemaMismatches
}

// Unplace takes back a choice of Place's that came to nothing.
func (r *Roster) Unplace(id store.NodeID) {
	if m := r.member(id); m != nil {
		m.placed = max(m.placed-1-newcomers, 0)
	}
}

func (m *member) load() int { return m.Worlds + m.Players + m.placed }
