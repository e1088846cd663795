// Package match sorts a queue's tickets into matches. The same tickets always give the same matches.
package match

import (
	"slices"
	"time"
)

// Ticket is a party that waits.
type Ticket struct {
	ID     uint64
	Size   int // players; a ticket with none, or more than a match takes, is never matched
	Mode   string
	Rating float64 // one that is not finite counts as 0
	Waited time.Duration
}

// Rules are a queue's.
type Rules struct {
	Min, Max int           // players in a match
	Wait     time.Duration // before a ticket settles for fewer than Max
	// A match's ratings are within Gap + GapPerSecond x the seconds that its oldest has waited. If both are 0, any will do.
	Gap, GapPerSecond float64
}

func (r Rules) rated() bool { return r.Gap != 0 || r.GapPerSecond != 0 }

// Pass takes tickets oldest first and returns the matches, each a list of indexes into tickets. The lists are
// ascending, and in order of their first index.
//
// Each ticket in turn, oldest first, gets the largest match that is found for it, if that is full, or has Min players
// and the ticket has waited. Without a gap no match is missed. With a fixed one no full match is left among those who
// go on waiting. One that widens is the older ticket's alone, since an outlier would never meet a newcomer's.
func Pass(rules Rules, tickets []Ticket) [][]int {
	modes, next := byMode(tickets)
	most := 0
	for _, m := range modes {
		most = max(most, m.count)
	}
	p, byFirst := newPool(rules, most), make([]int32, len(tickets)) // one more than an index into found
	var found [][]int
	s := search{pool: p}
	for _, m := range modes {
		p.parties = p.parties[:0]
		for i := m.first; i >= 0; i = next[i] {
			p.add(i, &tickets[i])
		}
		p.arrange()
		for i := range p.parties {
			if members := s.matchFor(i); members != nil {
				found = append(found, p.take(members))
				byFirst[found[len(found)-1][0]] = int32(len(found))
			}
		}
	}
	matches := slices.Grow([][]int(nil), len(found))
	for _, n := range byFirst {
		if n > 0 {
			matches = append(matches, found[n-1])
		}
	}
	return matches
}

// mode is the ends of a chain of tickets.
type mode struct{ first, last, count int }

// byMode chains the tickets of each mode, oldest first. A chain ends in -1.
func byMode(tickets []Ticket) (modes []mode, next []int) {
	next = make([]int, len(tickets))
	numbers := map[string]int{}
	for i := range tickets {
		n, known := numbers[tickets[i].Mode]
		if !known {
			n = len(modes)
			numbers[tickets[i].Mode], modes = n, append(modes, mode{first: i, last: i})
		}
		m := &modes[n]
		next[m.last] = i
		next[i], m.last, m.count = -1, i, m.count+1
	}
	return modes, next
}
