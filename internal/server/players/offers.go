package players

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// In a cluster each directory keeps its own players' tickets, and one node matches them all. Each then sends its part of
// a match on a journey of its own, and the parts are made one where the world is.

// gatherTime is how long a match waits for all its parts, one of which may have changed its mind or died.
const gatherTime = 3 * time.Second

// Offer is the parties that one node has ready in one queue, oldest first.
type Offer struct {
	Queue   string         `json:"queue"`
	Tickets []match.Ticket `json:"tickets"`
}

// Call is one node's part of a match.
type Call struct {
	World   tick.WorldID   `json:"world"`
	Size    int            `json:"size"`    // the players of all parts
	Parties map[int]uint64 `json:"parties"` // the id of each one's ticket, by its number in the match
}

// Offers returns the oldest parties that can be matched, up to most in all. The queues share that equally, and what a
// short one does not need goes to the rest.
func (d *Directory) Offers(most int) (offers []Offer) {
	d.offered = map[uint64][]*ticket{}
	rounds := d.Rounds()
	slices.SortStableFunc(rounds, func(a, b *Round) int { return len(a.tickets) - len(b.tickets) })
	for served, r := range rounds {
		tickets := r.tickets[:min(len(r.tickets), most/(len(rounds)-served))]
		most -= len(tickets)
		for i, t := range tickets {
			d.offered[t.ID] = r.party(i)
		}
		offers = append(offers, Offer{r.Queue.Name, tickets})
	}
	return offers
}

// Draw matches the offers of several nodes in one queue, without the directory's lock, and returns the calls for each. The
// error is as Run's.
func (d *Directory) Draw(queue *rules.Queue, offers map[int64][]Offer) (map[int64][]Call, error) {
	r := &Round{Queue: queue, matcher: &d.matcher}
	type source struct {
		node int64
		match.Ticket
	}
	var all []source
	for _, node := range slices.Sorted(maps.Keys(offers)) {
		for _, offer := range offers[node] {
			for _, t := range offer.Tickets {
				if offer.Queue == r.Queue.Name {
					all = append(all, source{node, t})
				}
			}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(all, func(a, b source) int { return cmp.Compare(b.Waited, a.Waited) })
	for _, s := range all {
		s.ID = s.ID<<16 | uint64(s.node)&0xffff // each node numbers its own
		r.tickets = append(r.tickets, s.Ticket)
	}
	err := r.Run()
	calls := map[int64][]Call{}
	for _, indexes := range r.matches {
		parts, size := map[int64]map[int]uint64{}, 0
		for number, i := range indexes {
			size += all[i].Size
			if parts[all[i].node] == nil {
				parts[all[i].node] = map[int]uint64{}
			}
			parts[all[i].node][number] = all[i].ID
		}
		to := tick.WorldID{Kind: r.Queue.Kind, Key: tick.MatchPrefix + d.shell.Secret()[:codeSize]}
		for node, parties := range parts {
			calls[node] = append(calls[node], Call{to, size, parties})
		}
	}
	return calls, err
}

// Stale returns the worlds of the calls in which a party from the last Offers has changed its mind.
func (d *Directory) Stale(calls []Call) (worlds []tick.WorldID) {
	for _, call := range calls {
		for _, id := range call.Parties {
			if party := d.offered[id]; len(party) == 0 || !ready(party) {
				worlds = append(worlds, call.World)
				break
			}
		}
	}
	return worlds
}

// Answer sends the parties that have been called from the last Offers to their matches, but for those that have changed
// their minds.
func (d *Directory) Answer(calls []Call) {
	for _, call := range calls {
		j := &journey{matched: map[*seat]matched{}, made: true, size: call.Size, since: d.shell.Now()}
		var seats []*seat
		for _, number := range slices.Sorted(maps.Keys(call.Parties)) {
			if party := d.offered[call.Parties[number]]; ready(party) {
				seats = j.enlist(seats, party, number)
			}
		}
		if len(seats) > 0 && d.book(j, seats, call.World) == nil {
			d.depart(j)
		}
	}
}

// tooFew reports whether a journey would start a match with fewer players than its queue's Min.
func (d *Directory) tooFew(j *journey) bool {
	m, isMatch := j.matched[j.seats[0]]
	queue := d.rules.Queue(m.Queue)
	started := len(j.to.seats) > 0
	return isMatch && queue != nil && !started && len(j.seats) < queue.Rules.Min
}

// gathered adds the other parts of a match that are ready to one that is, and reports whether it is time to go in.
func (d *Directory) gathered(j *journey) bool {
	w := j.to
	w.journeys = slices.DeleteFunc(w.journeys, func(other *journey) bool {
		if other == j || other.size == 0 || !other.free() {
			return false
		}
		for _, s := range other.seats {
			s.journey, j.matched[s] = j, other.matched[s]
		}
		j.seats, other.seats = append(j.seats, other.seats...), nil
		if other.since.Before(j.since) {
			j.since = other.since
		}
		return true
	})
	if len(j.seats) >= j.size || d.shell.Now().Sub(j.since) >= gatherTime {
		slices.SortStableFunc(j.seats, func(a, b *seat) int { return j.matched[a].Party - j.matched[b].Party })
		j.size = 0
		return true
	}
	if !j.listed {
		j.listed, d.gathering = true, append(d.gathering, j)
	}
	return false
}
