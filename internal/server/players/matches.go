package players

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A match's players may be on several nodes. Each node sends its part of the match on a transfer of
// its own, and the parts are made one on the node that has the match's world.

// gatherTime is how long a match waits for all its parts, one of which may have changed its mind or died.
const gatherTime = 3 * time.Second

// StartMatch sends this node's part of a match to its new world. size counts the players of all the
// parts, and the parties are given by their numbers in the match. Those that are not ready are left out.
func (d *Directory) StartMatch(to tick.WorldID, size int, parties map[int]Party) {
	t := &transfer{
		reason:    forTravel,
		secret:    secretNew,
		matched:   map[*seat]matchPlace{},
		matchSize: size,
		since:     d.now(),
	}
	var seats []*seat
	for _, number := range slices.Sorted(maps.Keys(parties)) {
		if !parties[number].Ready() {
			continue
		}
		for _, member := range parties[number].members {
			s := member.seat
			seats = append(seats, s)
			t.origin = s.world.ID
			t.matched[s] = matchPlace{
				Match:  tick.Match{Queue: member.Queue, Mode: member.Mode, Party: number},
				origin: s.world.ID,
			}
		}
	}
	if len(seats) == size {
		t.matchSize = 0 // It has no other part to wait for.
	}
	if len(seats) > 0 && d.book(t, seats, to) == nil {
		d.depart(t)
	}
}

// gather adds to one part of a match the other parts that are ready, and reports whether it is time
// to go in.
func (d *Directory) gather(t *transfer) bool {
	t.to.transfers = slices.DeleteFunc(t.to.transfers, func(other *transfer) bool {
		isReadyPart := other != t && other.matchSize > 0 && other.partyIsFree()
		if isReadyPart {
			t.absorb(other)
		}
		return isReadyPart
	})
	if len(t.seats) < t.matchSize && d.now().Sub(t.since) < gatherTime {
		if !slices.Contains(d.gathering, t) {
			d.gathering = append(d.gathering, t)
		}
		return false
	}
	slices.SortStableFunc(t.seats, func(a, b *seat) int { return t.matched[a].Party - t.matched[b].Party })
	t.matchSize = 0
	return true
}

func (t *transfer) absorb(part *transfer) {
	for _, s := range part.seats {
		s.transfer = t
		t.matched[s] = part.matched[s]
	}
	t.seats = append(t.seats, part.seats...)
	part.seats = nil
	if part.since.Before(t.since) {
		t.since = part.since
	}
}

// sweepGathering lets the matches go in that have waited long enough for their other parts.
func (d *Directory) sweepGathering() {
	waiting := d.gathering
	d.gathering = nil
	for _, t := range waiting {
		if slices.Contains(t.to.transfers, t) {
			d.joinIfReady(t)
		}
	}
}

// tooFewForMatch reports whether a transfer would start a match with fewer players than its queue's Min.
func (d *Directory) tooFewForMatch(t *transfer) bool {
	place, isMatch := t.matched[t.seats[0]]
	queue := d.game.Queue(place.Queue)
	started := len(t.to.seats) > 0
	return isMatch && queue != nil && !started && len(t.seats) < queue.Rules.Min
}
