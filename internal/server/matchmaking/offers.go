package matchmaking

import (
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
)

// Offers answers the node that leads. lastArrived says that it got this node's last offers. If it did
// not, this node soon matches its own players.
func (m *Matchmaker) Offers(lastArrived bool) []Offer {
	if lastArrived {
		m.mu.Lock()
		m.askedAt = time.Now()
		m.mu.Unlock()
	}
	return m.offers(maxOffered)
}

// offers returns the oldest parties that can be matched, up to a limit in all.
func (m *Matchmaker) offers(limit int) []Offer {
	var parties []players.Party
	var clock time.Duration
	m.config.Directory.Do(func() { parties, clock = m.config.Directory.WaitingParties() })

	offers := make([]Offer, len(m.config.Game.Queues))
	for i, queue := range m.config.Game.Queues {
		offers[i].Queue = queue.Name
	}
	offered := make(map[uint64]players.Party, len(parties))
	for _, party := range parties {
		// A ticket that was saved by another build may be for a queue that this one lacks.
		i := slices.IndexFunc(offers, func(o Offer) bool { return o.Queue == party.Queue() })
		if i >= 0 {
			ticket := party.Ticket(clock)
			offers[i].Tickets = append(offers[i].Tickets, ticket)
			offered[ticket.ID] = party
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.offered = offered
	return shareLimit(offers, limit)
}

// shareLimit cuts offers to a limit, which the queues share equally. What a short queue does not need
// goes to the rest.
func shareLimit(offers []Offer, limit int) []Offer {
	offers = slices.DeleteFunc(offers, func(o Offer) bool { return len(o.Tickets) == 0 })
	slices.SortStableFunc(offers, func(a, b Offer) int { return len(a.Tickets) - len(b.Tickets) })
	for served := range offers {
		o := &offers[served]
		share := limit / (len(offers) - served)
		o.Tickets = o.Tickets[:min(len(o.Tickets), share)]
		limit -= len(o.Tickets)
	}
	return offers
}

// Stale returns the worlds of the parts in which a party from the last offers has changed its mind.
func (m *Matchmaker) Stale(parts []Part) (stale []tick.WorldID) {
	m.inBatches(parts, func(batch []Part) { stale = append(stale, m.stale(batch)...) })
	return stale
}

// Start sends parties from the last offers to their matches, but for those that have changed their minds.
func (m *Matchmaker) Start(parts []Part) { m.inBatches(parts, m.start) }

// stale is Stale with the directory's lock held.
func (m *Matchmaker) stale(parts []Part) (stale []tick.WorldID) {
	for _, part := range parts {
		for _, party := range m.partiesOf(part) {
			if !party.Ready() {
				stale = append(stale, part.World)
				break
			}
		}
	}
	return stale
}

// start is Start with the directory's lock held.
func (m *Matchmaker) start(parts []Part) {
	for _, part := range parts {
		m.config.Directory.StartMatch(part.World, part.Size, m.partiesOf(part))
	}
}

// partiesOf gives the zero Party for a ticket that was not in the last offers.
func (m *Matchmaker) partiesOf(part Part) map[int]players.Party {
	m.mu.Lock()
	defer m.mu.Unlock()
	parties := make(map[int]players.Party, len(part.Parties))
	for number, id := range part.Parties {
		parties[number] = m.offered[id]
	}
	return parties
}
