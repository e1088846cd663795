// Package match sorts a queue's tickets into matches. The same tickets always give the same matches.
package match

import (
	"slices"
	"time"
)

// Ticket is a party that waits. It goes between nodes as JSON.
type Ticket struct {
	ID     uint64        `json:"id"`
	Size   int           `json:"size"` // players; a ticket with none, or more than a match takes, is never matched
	Mode   string        `json:"mode,omitempty"`
	Rating float64       `json:"rating,omitempty"` // one that is not finite counts as 0
	Waited time.Duration `json:"waited"`
}

// Rules are a queue's.
type Rules struct {
	Min, Max int           // players in a match
	Wait     time.Duration // before a ticket settles for fewer than Max
	// A match's ratings are within Gap + GapPerSecond x the seconds that its oldest has waited. If both are 0, any will do.
	Gap, GapPerSecond float64
}

func (r Rules) rated() bool { return r.Gap != 0 || r.GapPerSecond != 0 }

// Matcher holds the memory of one pass for the next, and nothing else. The zero value is ready for one goroutine.
type Matcher struct {
	pool    pool
	search  search
	modes   []mode
	next    []int // by ticket: the next of its mode, or -1
	found   [][]int
	byFirst []int32 // by ticket: which of found starts with it, from 1
}

// mode is the ends of a chain of tickets.
type mode struct{ first, last int }

// Pass takes tickets oldest first and returns the matches, each a list of indexes into tickets. The lists are
// ascending, and in order of their first index.
//
// Each ticket in turn, oldest first, gets the largest match that is found for it, if that is full, or has Min players
// and the ticket has waited. Without a gap no match is missed. With a fixed one no full match is left among those who
// go on waiting. One that widens is the older ticket's alone, since an outlier would never meet a newcomer's.
func (m *Matcher) Pass(rules Rules, tickets []Ticket) [][]int {
	p := &m.pool
	p.rules, p.matched, m.search.pool = rules, nil, p // the last pass's matches are its caller's
	m.chain(tickets)
	m.found, m.byFirst = m.found[:0], append(m.byFirst[:0], make([]int32, len(tickets))...)
	for _, mode := range m.modes {
		p.parties = p.parties[:0]
		for i := mode.first; i >= 0; i = m.next[i] {
			p.add(i, &tickets[i])
		}
		p.arrange()
		for i := range p.parties {
			if members := m.search.matchFor(i); members != nil {
				indexes := p.take(members, len(tickets))
				m.found = append(m.found, indexes)
				m.byFirst[indexes[0]] = int32(len(m.found))
			}
		}
	}
	matches := slices.Grow([][]int(nil), len(m.found))
	for _, n := range m.byFirst {
		if n > 0 {
			matches = append(matches, m.found[n-1])
		}
	}
	return matches
}

// chain links the tickets of each mode, oldest first.
func (m *Matcher) chain(tickets []Ticket) {
	m.modes, m.next = m.modes[:0], m.next[:0]
	numbers := map[string]int{}
	for i := range tickets {
		m.next = append(m.next, -1)
		if n, known := numbers[tickets[i].Mode]; known {
			m.next[m.modes[n].last], m.modes[n].last = i, i
		} else {
			numbers[tickets[i].Mode] = len(m.modes)
			m.modes = append(m.modes, mode{i, i})
		}
	}
}
