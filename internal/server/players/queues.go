package players

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// ticket is a seat's place in a queue. It is immutable, and a change makes a new one.
type ticket struct {
	tick.Ticket
	seat  *seat
	since time.Duration // after the directory began
}

func compareTickets(a, b *ticket) int {
	return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.Leader, b.Leader), cmp.Compare(a.Seat, b.Seat))
}

// noteTickets takes a tick's changes to the queues. A party's tickets come in one tick, and so sort together.
func (d *Directory) noteTickets(w *World, tickets []tick.Ticket) {
	now := d.shell.Now().Sub(d.began)
	for _, t := range tickets {
		s := w.seats[t.Seat]
		s.ticket = nil
		if t.Queue == "" {
			continue
		}
		s.ticket = &ticket{t, s, now - time.Duration(t.Waited)*time.Millisecond}
		d.tickets = append(d.tickets, s.ticket)
	}
}

// Round is one pass over one queue. Directory.Rounds takes it down, Run works it out without the directory, since that
// may run a game's own matcher, and Directory.Start acts on it.
type Round struct {
	Queue   *rules.Queue
	tickets []match.Ticket // one for each party
	members []*ticket      // of all the parties
	bounds  []int32        // where each party starts in members, and where the last ends
	matches [][]int
	matcher *match.Matcher // all rounds share it, so they run one at a time
}

func (r *Round) party(i int) []*ticket { return r.members[r.bounds[i]:r.bounds[i+1]] }

// Rounds returns a round for each queue that has a party whose clients are all there. It goes over the tickets once,
// since each visit to one and its seat misses the processor's cache.
func (d *Directory) Rounds() []*Round {
	d.sortTickets()
	now, rounds := d.shell.Now().Sub(d.began), make([]*Round, len(d.rules.Queues))
	rest, kept := d.tickets, 0
	for len(rest) > 0 {
		first, start := rest[0], kept
		for ; len(rest) > 0 && rest[0].Leader == first.Leader && rest[0].since == first.since; rest = rest[1:] {
			if t := rest[0]; t.seat.ticket == t {
				d.tickets[kept] = t
				kept++
			}
		}
		if party := d.tickets[start:kept]; len(party) > 0 && ready(party) {
			i := slices.IndexFunc(d.rules.Queues, func(q *rules.Queue) bool { return q.Name == party[0].Queue })
			if i >= 0 && rounds[i] == nil {
				rounds[i] = d.newRound(d.rules.Queues[i], len(party)+len(rest))
			}
			if i >= 0 { // or the ticket was saved by a build that had another queue
				rounds[i].add(party, now)
			}
		}
	}
	clear(d.tickets[kept:])
	d.tickets, d.sorted = d.tickets[:kept], kept
	return slices.DeleteFunc(rounds, func(r *Round) bool { return r == nil })
}

// sortTickets has only the newest to sort, unless some of those were restored and have waited long.
func (d *Directory) sortTickets() {
	old, fresh := d.tickets[:d.sorted], d.tickets[d.sorted:]
	slices.SortFunc(fresh, compareTickets)
	if len(old) > 0 && len(fresh) > 0 && compareTickets(old[len(old)-1], fresh[0]) > 0 {
		slices.SortFunc(d.tickets, compareTickets)
	}
}

func (d *Directory) newRound(queue *rules.Queue, room int) *Round {
	return &Round{
		Queue: queue, matcher: &d.matcher,
		tickets: make([]match.Ticket, 0, room), members: make([]*ticket, 0, room), bounds: make([]int32, 1, room+1),
	}
}

func (r *Round) add(party []*ticket, now time.Duration) {
	first := party[0]
	r.members = append(r.members, party...)
	r.bounds = append(r.bounds, int32(len(r.members)))
	r.tickets = append(r.tickets, match.Ticket{ID: uint64(first.Leader), Size: len(party), Mode: first.Mode, Rating: first.Rating, Waited: now - first.since})
}

// ready reports whether a party can be matched. One who is leaving keeps their ticket, and so holds the others back,
// until their world takes them all out.
func ready(party []*ticket) bool {
	return !slices.ContainsFunc(party, func(t *ticket) bool { return t.seat.ticket != t || t.seat.link == nil || t.seat.phase != present })
}

// Run finds the matches. The error is a fault of the game's own matcher, whose good matches still count.
func (r *Round) Run() (err error) {
	if r.Queue.Match == nil {
		r.matches = r.matcher.Pass(r.Queue.Rules, r.tickets)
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

// enlist adds a party to a match's seats, under its number there.
func (j *journey) enlist(seats []*seat, party []*ticket, number int) []*seat {
	for _, t := range party {
		seats, j.origin = append(seats, t.seat), t.seat.world.ID
		j.matched[t.seat] = matched{Match: tick.Match{Queue: t.Queue, Mode: t.Mode, Party: number}, origin: j.origin}
	}
	return seats
}

// Start sends each of a round's matches to a new world, unless one of its parties has changed its mind meanwhile.
func (d *Directory) Start(r *Round) {
	for _, indexes := range r.matches {
		if slices.ContainsFunc(indexes, func(i int) bool { return !ready(r.party(i)) }) {
			continue
		}
		j := &journey{matched: map[*seat]matched{}}
		var seats []*seat
		for number, i := range indexes {
			seats = j.enlist(seats, r.party(i), number)
		}
		if d.book(j, seats, tick.WorldID{Kind: r.Queue.Kind, Key: tick.MatchPrefix}) == nil {
			d.depart(j)
		}
	}
}
