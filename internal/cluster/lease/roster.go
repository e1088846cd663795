package lease

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// BeatPeriod is how often a node renews its lease. The registry counts each renewal as a beat.
	BeatPeriod = 500 * time.Millisecond
	// LeaseTime is how long a node's beat may be seen to stand still before it is evicted.
	LeaseTime = 5 * time.Second
	// runTime is how long a node runs on without a renewal. It has stopped before any other can take
	// its place.
	runTime = LeaseTime - BeatPeriod
	// quietTime is how long a beat may stand still before its node is sent no new worlds, and no clients.
	quietTime = 4 * BeatPeriod
	// blindTime is the gap in a node's own renewals after which it starts every count again, since the
	// registry may have been away for all nodes alike.
	blindTime = 4 * BeatPeriod
	// returnTime is how long a node that has been frozen gives the others to come back too. After a
	// fail-over, some find the new database later than others.
	returnTime = 30 * time.Second

	// newWorldLoad is what a world that has just been placed is reckoned to add: itself and two players.
	newWorldLoad = 3
)

// Roster is one node's view of all nodes: which are alive, and how loaded. It reads no clock. Any
// goroutine may use it.
type Roster struct {
	self store.NodeID

	mu      sync.Mutex
	renewed time.Time // When the last renewal that succeeded was sent.
	members []*member // They are in order of id.
}

type member struct {
	store.Node
	beatSeen time.Time // When its beat was first seen to be what it is.
	placed   int       // The load that it has been sent, and has not reported.
	// excusedUntil is when it may be evicted, if it has not renewed since this node was last frozen.
	excusedUntil time.Time
}

func (m *member) load() int { return m.Worlds + m.Players + m.placed }

// NewRoster starts the view of a node that asked to be registered at a time.
func NewRoster(self store.NodeID, asked time.Time) *Roster {
	return &Roster{self: self, renewed: asked}
}

// Renewed takes the answer to a renewal, and reports whether there is a node in it that was not known.
func (r *Roster) Renewed(sent, answered time.Time, nodes []store.Node) (newcomer bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasBlind := answered.Sub(r.renewed) > blindTime
	wasFrozen := answered.Sub(r.renewed) > runTime
	members := make([]*member, len(nodes))
	for i, node := range nodes {
		m := r.member(node.ID)
		if m == nil {
			m = &member{beatSeen: answered}
			newcomer = true
		}
		if m.Beat != node.Beat {
			m.beatSeen = answered
			m.excusedUntil = time.Time{}
			m.placed /= 2 // Its report may be from before what was placed arrived.
		} else if wasBlind {
			m.beatSeen = answered
		}
		if wasFrozen {
			m.excusedUntil = answered.Add(returnTime)
		}
		m.Node = node
		members[i] = m
	}
	r.renewed = sent
	r.members = members
	return newcomer
}

func (r *Roster) member(id store.NodeID) *member {
	i, found := slices.BinarySearchFunc(r.members, id, func(m *member, id store.NodeID) int {
		return cmp.Compare(m.ID, id)
	})
	if !found {
		return nil
	}
	return r.members[i]
}

// silence returns for how long a member is known not to have renewed.
func (r *Roster) silence(m *member) time.Duration { return r.renewed.Sub(m.beatSeen) }

func (r *Roster) alive(m *member) bool { return m.Beat > 0 && r.silence(m) < quietTime }

func (r *Roster) takesWorlds(m *member) bool { return r.alive(m) && !m.Draining }

func (r *Roster) nodesWhere(wanted func(*member) bool) (nodes []store.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.members {
		if wanted(m) {
			nodes = append(nodes, m.Node)
		}
	}
	return nodes
}

// Nodes returns all nodes, in order of id.
func (r *Roster) Nodes() []store.Node { return r.nodesWhere(func(*member) bool { return true }) }

// Peers returns the other nodes that seem to be alive.
func (r *Roster) Peers() []store.Node {
	return r.nodesWhere(func(m *member) bool { return m.ID != r.self && r.alive(m) })
}

// OpenPeers returns those of the Peers that are not draining.
func (r *Roster) OpenPeers() []store.Node {
	return r.nodesWhere(func(m *member) bool { return m.ID != r.self && r.takesWorlds(m) })
}

// Overdue returns the nodes that are to be evicted.
func (r *Roster) Overdue() []store.Node {
	return r.nodesWhere(func(m *member) bool {
		return r.silence(m) >= LeaseTime && !r.renewed.Before(m.excusedUntil)
	})
}

// Lacks reports whether a recent renewal has shown that a node is not registered.
func (r *Roster) Lacks(id store.NodeID, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return now.Sub(r.renewed) < blindTime && r.member(id) == nil
}

// Expiry returns when this node must freeze, unless it has renewed its lease.
func (r *Roster) Expiry() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.renewed.Add(runTime)
}

// Leads reports whether this node does the leader's tasks. The leader is the oldest node that is not
// draining, or else the oldest. For a moment two may lead, or none, so no task may rely on it for safety.
func (r *Roster) Leads() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	leader := max(slices.IndexFunc(r.members, func(m *member) bool { return !m.Draining }), 0)
	return len(r.members) > 0 && r.members[leader].ID == r.self
}

// Draining reports whether the registry has this node down as draining, and so places nothing more on it.
func (r *Roster) Draining() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	self := r.member(r.self)
	return self != nil && self.Draining
}

// URL returns where to send a client for a node, or "" if that node is not known to be alive.
func (r *Roster) URL(id store.NodeID) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.member(id); m != nil && r.alive(m) {
		return m.URL
	}
	return ""
}

// Place chooses the node for a world, or returns 0 if none will do. That is the least loaded, and among
// equals this one, whose clients then need not move. For a world that has been saved, the builds that can
// read the most come first. For any other world, those that can read as much as this node's build come
// first, since its characters are to go there.
func (r *Roster) Place(saved bool, except ...store.NodeID) store.NodeID {
	r.mu.Lock()
	defer r.mu.Unlock()
	tolerated := 0
	if self := r.member(r.self); self != nil && !saved {
		tolerated = self.SchemaMismatches
	}
	compare := func(a, b *member) int {
		byBuild := cmp.Compare(max(a.SchemaMismatches, tolerated), max(b.SchemaMismatches, tolerated))
		return cmp.Or(byBuild, cmp.Compare(a.load(), b.load()))
	}
	var best *member
	for _, m := range r.members {
		if !r.takesWorlds(m) || slices.Contains(except, m.ID) {
			continue
		}
		if best == nil || compare(m, best) < 0 || compare(m, best) == 0 && m.ID == r.self {
			best = m
		}
	}
	if best == nil {
		return 0
	}
	best.placed += newWorldLoad
	return best.ID
}

// Unplace takes back a choice of Place's that came to nothing.
func (r *Roster) Unplace(id store.NodeID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.member(id); m != nil {
		m.placed = max(m.placed-newWorldLoad, 0)
	}
}

// ReadsMore reports whether a node takes worlds, and has a build that can read more than this one's.
func (r *Roster) ReadsMore(id store.NodeID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, self := r.member(id), r.member(r.self)
	return m != nil && self != nil && r.takesWorlds(m) && m.SchemaMismatches < self.SchemaMismatches
}
