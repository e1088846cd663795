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

func (d *Directory) noteTicket(s *seat, t tick.Ticket) {
	if s.ticket = nil; t.Queue != "" {
		s.ticket = &ticket{t, s, d.shell.Now().Add(-time.Duration(t.Waited) * time.Millisecond)}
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
	if len(d.rules.Queues) == 0 {
		return nil
	}
	var all []*ticket
	for _, s := range d.seats {
		if s.ticket != nil {
			all = append(all, s.ticket)
		}
	}
	slices.SortFunc(all, func(a, b *ticket) int { return cmp.Or(cmp.Compare(a.Leader, b.Leader), cmp.Compare(a.Seat, b.Seat)) })
	byQueue := map[string][][]*ticket{}
	for len(all) > 0 {
		size := 1
		for size < len(all) && all[size].Leader == all[0].Leader {
			size++
		}
		if party := all[:size]; ready(party) {
			byQueue[party[0].Queue] = append(byQueue[party[0].Queue], party)
		}
		all = all[size:]
	}
	now := d.shell.Now()
	for _, q := range d.rules.Queues {
		if parties := byQueue[q.Name]; parties != nil {
			slices.SortStableFunc(parties, func(a, b []*ticket) int { return a[0].since.Compare(b[0].since) })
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
