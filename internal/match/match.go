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
	// A ticket accepts ratings within Gap + GapPerSecond x seconds waited of its own. If both are 0, it accepts any.
	Gap, GapPerSecond float64
}

func (r Rules) rated() bool { return r.Gap != 0 || r.GapPerSecond != 0 }

// Pass takes tickets oldest first and returns the matches, each a list of indexes into tickets. The lists are
// ascending, and in order of their first index.
//
// Each ticket in turn, oldest first, gets the largest match that is found for it, if that is full, or has Min players
// and the ticket has waited. Without a gap no match is missed. With a fixed one no full match is left among those who
// go on waiting. With one that widens, a newcomer's narrow gap can hide a match until it has widened too.
// A gap must hold both ways, so a far outlier waits for someone else who has waited long.
func Pass(rules Rules, tickets []Ticket) [][]int {
	var (
		p       = newPool(rules, len(tickets))
		s       = search{pool: p}
		matches [][]int
	)
	firsts, next := byMode(tickets)
	for _, first := range firsts {
		p.parties = p.parties[:0]
		for i := first; i >= 0; i = next[i] {
			p.add(i, &tickets[i])
		}
		p.arrange()
		for i := range p.parties {
			if members := s.matchFor(i); members != nil {
				matches = append(matches, p.take(members))
			}
		}
	}
	slices.SortFunc(matches, func(a, b []int) int { return a[0] - b[0] })
	return matches
}

// byMode chains the tickets of each mode, oldest first. A chain ends in -1.
func byMode(tickets []Ticket) (firsts, next []int) {
	next = make([]int, len(tickets))
	last := map[string]int{}
	for i := range tickets {
		mode := tickets[i].Mode
		if before, ok := last[mode]; ok {
			next[before] = i
		} else {
			firsts = append(firsts, i)
		}
		last[mode], next[i] = i, -1
	}
	return firsts, next
}
