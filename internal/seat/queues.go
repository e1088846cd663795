package seat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/match"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/world"
)

// ticket is a seat's place in a queue. It is immutable, and a change makes a new one.
type ticket struct {
	tick.Ticket
	seat  *seat
	since time.Time
}

// noteTickets takes a tick's changes to the queues. A party's tickets come in one tick, and so sort together.
func (d *Directory) noteTickets(w *World, tickets []tick.Ticket) {
	now := d.shell.Now()
	for _, t := range tickets {
		s := w.seats[t.Seat]
		if s.ticket = nil; t.Queue == "" {
			continue
		}
		s.ticket = &ticket{t, s, now.Add(-time.Duration(t.Waited) * time.Millisecond)}
		d.tickets = append(d.tickets, s.ticket)
	}
}

// Round is one pass over one queue. Directory.Rounds takes it down, Run works it out without the directory, since that
// may run a game's own matcher, and Directory.Start acts on it.
type Round struct {
	Queue   *world.Queue
	parties [][]*ticket
	tickets []match.Ticket
	matches [][]int
}

// Rounds returns a round for each queue that has a party whose clients are all there.
func (d *Directory) Rounds() (rounds []*Round) {
	d.tickets = slices.DeleteFunc(d.tickets, func(t *ticket) bool { return t.seat.ticket != t })
	slices.SortFunc(d.tickets, func(a, b *ticket) int { // which is quick, since only the newest are out of order
		if order := a.since.Compare(b.since); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Leader, b.Leader), cmp.Compare(a.Seat, b.Seat))
	})
	all := slices.Clone(d.tickets)
	byQueue := map[string][][]*ticket{}
	for len(all) > 0 {
		size := 1
		for size < len(all) && all[size].Leader == all[0].Leader {
			size++
		}
		if party := all[:size]; ready(party) {
			parties := byQueue[party[0].Queue]
			if parties == nil {
				parties = make([][]*ticket, 0, len(all))
			}
			byQueue[party[0].Queue] = append(parties, party)
		}
		all = all[size:]
	}
	now := d.shell.Now()
	for _, q := range d.rules.Queues {
		if parties := byQueue[q.Name]; parties != nil {
			r := &Round{Queue: q, parties: parties, tickets: make([]match.Ticket, len(parties))}
			for i, party := range parties {
				r.tickets[i] = match.Ticket{ID: uint64(party[0].Leader), Size: len(party), Mode: party[0].Mode, Rating: party[0].Rating, Waited: now.Sub(party[0].since)}
			}
			rounds = append(rounds, r)
		}
	}
	return rounds
}

// ready reports whether a party can be matched. One who is leaving keeps their ticket, and so holds the others back,
// until their world takes them all out.
func ready(party []*ticket) bool {
	return !slices.ContainsFunc(party, func(t *ticket) bool { return t.seat.ticket != t || t.seat.link == nil || t.seat.phase != present })
}

// Run finds the matches. The error is a fault of the game's own matcher, whose good matches still count.
func (r *Round) Run() (err error) {
	if r.Queue.Match == nil {
		r.matches = match.Pass(r.Queue.Rules, r.tickets)
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	r.matches, err = match.Check(r.Queue.Rules, r.tickets, r.Queue.Match(r.tickets))
	return err
}

// Start sends each of a round's matches to a new world, unless one of its parties has changed its mind meanwhile.
func (d *Directory) Start(r *Round) {
	for _, indexes := range r.matches {
		if slices.ContainsFunc(indexes, func(i int) bool { return !ready(r.parties[i]) }) {
			continue
		}
		j := &journey{matched: map[*seat]matched{}}
		var seats []*seat
		for number, i := range indexes {
			for _, t := range r.parties[i] {
				seats, j.origin = append(seats, t.seat), t.seat.world.ID
				j.matched[t.seat] = matched{Match: tick.Match{Queue: t.Queue, Mode: t.Mode, Party: number}, origin: j.origin}
			}
		}
		if d.book(j, seats, tick.Address{Kind: r.Queue.Kind, Key: tick.MatchPrefix}) == nil {
			d.depart(j)
		}
	}
}
