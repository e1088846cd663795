package match

import (
	"errors"
	"fmt"
)

// maxFaults keeps the error short enough for a log.
const maxFaults = 5

// Check validates the matches that a game's own matcher made. It returns the valid ones, and an
// error that says what was wrong with the rest. Of two valid matches that share a ticket, the first
// is kept. Modes, ratings and waits are left to the matcher.
func Check(rules Rules, tickets []Ticket, matches [][]int) ([][]int, error) {
	var (
		kept   [][]int
		faults []error
		used   = make([]bool, len(tickets))
	)
	for number, match := range matches {
		marked, err := markUsed(rules, tickets, match, used)
		if err == nil {
			kept = append(kept, match)
			continue
		}
		for _, i := range match[:marked] {
			used[i] = false
		}
		if len(faults) < maxFaults {
			faults = append(faults, fmt.Errorf("match %d %w", number, err))
		}
	}
	if more := len(matches) - len(kept) - len(faults); more > 0 {
		faults = append(faults, fmt.Errorf("and %d more", more))
	}
	return kept, errors.Join(faults...)
}

// markUsed marks a match's tickets as used, up to its first fault, and returns how many it marked.
func markUsed(rules Rules, tickets []Ticket, match []int, used []bool) (marked int, err error) {
	players := 0
	for n, i := range match {
		if i < 0 || i >= len(tickets) {
			return n, fmt.Errorf("has the index %d, and there are %d tickets", i, len(tickets))
		}
		if used[i] {
			return n, fmt.Errorf("uses ticket %d a second time", i)
		}
		used[i] = true
		players += tickets[i].Size
	}
	if least := max(rules.Min, 1); players < least || players > rules.Max {
		return len(match), fmt.Errorf("has %d players, and the queue takes %d to %d", players, least,
			rules.Max)
	}
	return len(match), nil
}
