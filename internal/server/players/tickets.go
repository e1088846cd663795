package players

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/tick"
)

// ticket is a seat's place in a queue. It is immutable, and is void once it is not its seat's ticket.
type ticket struct {
	tick.Ticket
	seat  *seat
	since time.Duration // When it began to wait, counted from the start of the directory.
}

func (t *ticket) void() bool { return t.seat.ticket != t }

// compareTickets puts the oldest first, and keeps a party's together.
func compareTickets(a, b *ticket) int {
	return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.Leader, b.Leader), cmp.Compare(a.Seat, b.Seat))
}

// ticketQueue holds the tickets of all the game's queues.
type ticketQueue struct {
	began   time.Time
	tickets []*ticket
	sorted  int // How many of the first tickets are in order.
}

// update takes a tick's changes to the queues. A party's tickets come in one tick, and so sort together.
func (q *ticketQueue) update(w *occupancy, changes []tick.Ticket, now time.Time) {
	for _, change := range changes {
		s := w.seats[change.Seat]
		s.ticket = nil
		if change.Queue != "" {
			waited := time.Duration(change.Waited) * time.Millisecond
			s.ticket = &ticket{Ticket: change, seat: s, since: now.Sub(q.began) - waited}
			q.tickets = append(q.tickets, s.ticket)
		}
	}
}

// sort has only the newest tickets to sort, unless some of those were restored and have waited long.
func (q *ticketQueue) sort() {
	old, fresh := q.tickets[:q.sorted], q.tickets[q.sorted:]
	slices.SortFunc(fresh, compareTickets)
	if len(old) > 0 && len(fresh) > 0 && compareTickets(old[len(old)-1], fresh[0]) > 0 {
		slices.SortFunc(q.tickets, compareTickets)
	}
}

// Party is players who wait in a queue together.
type Party struct {
	members []*ticket
}

// Queue returns the name of the party's queue. Like Ticket, it needs no lock.
func (p Party) Queue() string { return p.members[0].Queue }

// Ticket describes the party to a matcher. Its id is unique on this node. The clock is the one that
// WaitingParties returned.
func (p Party) Ticket(clock time.Duration) match.Ticket {
	first := p.members[0]
	return match.Ticket{
		ID:     uint64(first.Leader),
		Size:   len(p.members),
		Mode:   first.Mode,
		Rating: first.Rating,
		Waited: clock - first.since,
	}
}

// Ready reports whether a party can be matched, which needs all its clients. A member who is leaving
// keeps their ticket, and so holds the others back, until their world takes them all out of the queue.
// The zero Party is not ready.
func (p Party) Ready() bool {
	for _, t := range p.members {
		if t.void() || t.seat.conn == nil || t.seat.state != present {
			return false
		}
	}
	return len(p.members) > 0
}

// WaitingParties returns the parties that are ready, oldest first, and drops the tickets that are
// void. It goes over the tickets once, since each visit to one and its seat misses the processor's cache.
func (d *Directory) WaitingParties() (parties []Party, clock time.Duration) {
	q := &d.queues
	q.sort()
	// The parties share this slice, so it is never written again.
	kept := make([]*ticket, 0, len(q.tickets))
	parties = make([]Party, 0, len(q.tickets))
	for rest := q.tickets; len(rest) > 0; {
		first, start := rest[0], len(kept)
		for len(rest) > 0 && rest[0].Leader == first.Leader && rest[0].since == first.since {
			if !rest[0].void() {
				kept = append(kept, rest[0])
			}
			rest = rest[1:]
		}
		if party := (Party{kept[start:]}); party.Ready() {
			parties = append(parties, party)
		}
	}
	clear(q.tickets[len(kept):])
	q.tickets = append(q.tickets[:0], kept...)
	q.sorted = len(kept)
	return parties, d.now().Sub(q.began)
}

// QueueLengths counts the players in each queue.
func (d *Directory) QueueLengths() map[string]int {
	counts := map[string]int{}
	for _, queue := range d.game.Queues {
		counts[queue.Name] = 0
	}
	for _, t := range d.queues.tickets {
		if !t.void() {
			counts[t.Queue]++
		}
	}
	return counts
}
