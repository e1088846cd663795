// Package match sorts a queue's tickets into matches. The same tickets always give the same
// matches.
package match

import (
	"slices"
	"time"
)

// Ticket is a party that is waiting for a match. It goes between nodes as JSON.
type Ticket struct {
	ID uint64 `json:"id"`
	// The number of players. A ticket with none, or too many for a match, is never matched.
	Size   int           `json:"size"`
	Mode   string        `json:"mode,omitempty"`
	Rating float64       `json:"rating,omitempty"` // A rating that is not finite counts as 0.
	Waited time.Duration `json:"waited"`
}

// Rules are the settings of a queue.
type Rules struct {
	Min, Max int           // The number of players in a match.
	Wait     time.Duration // How long a ticket waits before it settles for fewer than Max.
	// The ratings in a match are within Gap + GapPerSecond × the seconds that its oldest ticket has
	// waited. If both are 0, ratings are ignored.
	Gap, GapPerSecond float64
}

func (r Rules) rated() bool { return r.Gap != 0 || r.GapPerSecond != 0 }

// Matcher only keeps memory from one pass for reuse in the next. The zero value is ready to use, by
// one goroutine at a time.
type Matcher struct {
	pool    pool
	search  search
	modes   []mode
	next    []int // For each ticket, the next ticket of the same mode, or -1.
	found   [][]int
	byFirst []int32 // For each ticket, 1 + the index in found of the match that starts with it, or 0.
}

// mode has the two ends of the linked list of one mode's tickets.
type mode struct{ first, last int }

// Pass takes tickets oldest first and returns the matches, each a list of indexes into tickets. The
// lists are ascending, and in order of their first index.
//
// Each ticket in turn, oldest first, gets the largest match that is found for it. The match must be
// full, or have Min players if the ticket has waited long enough. Without a rating gap, no match is
// missed. With a fixed gap, no full match is left among those who go on waiting. A gap that widens
// is taken from the older ticket alone, because an outlier would never be within a newcomer's gap.
func (m *Matcher) Pass(rules Rules, tickets []Ticket) [][]int {
	p := &m.pool
	// The last pass's matches belong to its caller.
	p.rules = rules
	p.matched = nil
	m.search.pool = p
	m.linkModes(tickets)
	m.found = m.found[:0]
	m.byFirst = append(m.byFirst[:0], make([]int32, len(tickets))...)
	for _, mode := range m.modes {
		p.parties = p.parties[:0]
		for i := mode.first; i >= 0; i = m.next[i] {
			p.add(i, &tickets[i])
		}
		p.prepare()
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

// linkModes links the tickets of each mode, oldest first.
func (m *Matcher) linkModes(tickets []Ticket) {
	m.modes = m.modes[:0]
	m.next = m.next[:0]
	numbers := map[string]int{}
	for i := range tickets {
		m.next = append(m.next, -1)
		if n, known := numbers[tickets[i].Mode]; known {
			m.next[m.modes[n].last] = i
			m.modes[n].last = i
		} else {
			numbers[tickets[i].Mode] = len(m.modes)
			m.modes = append(m.modes, mode{i, i})
		}
	}
}
