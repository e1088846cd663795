package matchmaking

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// candidate is a ticket, and the node that offered it.
type candidate struct {
	node   store.NodeID
	ticket *match.Ticket
}

// draw matches all nodes' offers in one queue, and adds to each node's parts.
func (m *Matchmaker) draw(queue *rules.Queue, offers map[store.NodeID][]Offer, parts map[store.NodeID][]Part) {
	candidates := candidatesIn(queue.Name, offers)
	if len(candidates) == 0 {
		return
	}
	tickets := make([]match.Ticket, len(candidates))
	for i, c := range candidates {
		tickets[i] = *c.ticket
		tickets[i].ID |= uint64(c.node) << 48 // Each node numbers its own tickets.
	}
	matches, err := m.findMatches(queue, tickets)
	if err != nil {
		m.config.OnError(queue.Name, err)
	}
	for _, members := range matches {
		key := worlds.SecretKey(tick.MatchPrefix, m.config.Secret())
		parties := map[store.NodeID]map[int]uint64{}
		size := 0
		for number, i := range members {
			c := candidates[i]
			if parties[c.node] == nil {
				parties[c.node] = map[int]uint64{}
			}
			parties[c.node][number] = c.ticket.ID
			size += c.ticket.Size
		}
		for node := range parties {
			part := Part{World: tick.WorldID{Kind: queue.Kind, Key: key}, Size: size, Parties: parties[node]}
			parts[node] = append(parts[node], part)
		}
	}
}

// candidatesIn returns all nodes' tickets in one queue, oldest first.
func candidatesIn(queue string, offers map[store.NodeID][]Offer) (candidates []candidate) {
	for _, node := range slices.Sorted(maps.Keys(offers)) {
		for _, offer := range offers[node] {
			if offer.Queue != queue {
				continue
			}
			candidates = slices.Grow(candidates, len(offer.Tickets))
			for i := range offer.Tickets {
				candidates = append(candidates, candidate{node, &offer.Tickets[i]})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(b.ticket.Waited, a.ticket.Waited)
	})
	return candidates
}

// findMatches returns each match as indexes into tickets. An error is a fault of the game's own
// matcher, whose good matches still count.
func (m *Matchmaker) findMatches(queue *rules.Queue, tickets []match.Ticket) (matches [][]int, err error) {
	if queue.Match == nil {
		return m.matcher.Pass(queue.Rules, tickets), nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return match.Check(queue.Rules, tickets, queue.Match(tickets))
}
