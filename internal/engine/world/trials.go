package world

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Players returns a slice, so the engine cannot see how far a loop over it had got when a system
// panicked. This file finds the player by trials: runs of the system that are given only some of the
// players, and are always undone.
//
// Fewer players can get a system past a panic for many reasons. So a player is blamed only if the
// system fails with them, and gets through with somebody else in their place.

// maxWitnesses is how many other players are tried in a suspect's place.
const maxWitnesses = 6

// playersDetail is the Detail of a call that failed on one of the players that Players gave it.
const playersDetail = "in a loop over Players"

var errTrial = errors.New("a trial is always undone")

// playerList says what Players returns to the system that is running.
type playerList struct {
	omitted []ecs.ID // omitted holds the players who are left out.
	trial   []ecs.ID // trial is the whole list in a trial, and is otherwise nil.
}

// omittedPlayers returns the players whom a system is not given: those on whom a loop over Players
// has failed, in this turn or in an earlier one, unless they are being retried.
func (w *World) omittedPlayers(turn *systemTurn) (omitted []ecs.ID) {
	for _, f := range turn.faults {
		if f.isInPlayersLoop() {
			omitted = append(omitted, f.outer)
		}
	}
	for _, t := range w.quarantine.blockers[turn.system.Label()] {
		if itemOf(t).Call.Detail == playersDetail && !slices.Contains(turn.retries, t) {
			omitted = append(omitted, t.entity)
		}
	}
	return omitted
}

func (f *fault) isInPlayersLoop() bool { return f.Detail == playersDetail }

// blamePlayer looks for the player who has caused a system's fault. If there is one, the fault is
// changed to point at them, and the turn's faults in joins are forgotten.
//
// A panic inside a join is first put down to that join's entity. But if the system panics again
// without that, the cause may be a loop over the players around the join.
func (w *World) blamePlayer(turn *systemTurn, f *fault) {
	inJoin := func(f *fault) bool { return !f.isInPlayersLoop() }
	firstInJoin := w.hasSuspects(f) && !slices.ContainsFunc(turn.faults, inJoin)
	if !w.askedForPlayers || f.overLimit || firstInJoin {
		return
	}
	without := *turn
	without.faults = slices.DeleteFunc(slices.Clone(turn.faults), inJoin)
	without.suspects = w.pickSuspects(without.faults)
	omitted := w.omittedPlayers(turn)
	players := slices.DeleteFunc(AllPlayers[ecs.ID](w), func(e ecs.ID) bool { return slices.Contains(omitted, e) })
	culprit := findCulprit(players, func(some ...ecs.ID) bool { return w.failsWith(&without, turn.random, some) })
	if culprit != 0 {
		*turn = without
		f.outer = culprit
		f.inner = culprit
		f.Detail = playersDetail
	}
}

// failsWith makes a trial, which starts from the given random state and leaves no trace.
func (w *World) failsWith(turn *systemTurn, random rand.PCG, players []ecs.ID) (failed bool) {
	randomBefore, failuresBefore := *w.random, slices.Clone(w.out.Failures)
	*w.random = random
	_ = w.atomically(func() error {
		failed = w.runSystemWith(turn, playerList{trial: append([]ecs.ID{}, players...)}) != nil
		return errTrial
	})
	*w.random = randomBefore
	w.out.Failures = failuresBefore
	return failed
}

// findCulprit returns the player with whom a system fails, or 0. It takes a number of trials that
// grows with the logarithm of the number of players.
func findCulprit(players []ecs.ID, fails func(some ...ecs.ID) bool) ecs.ID {
	if len(players) < 2 || fails() {
		return 0
	}
	// shortestFailing returns the index of the first player who, with all before them, makes it fail.
	shortestFailing := func(among []ecs.ID, with ...ecs.ID) int {
		return sort.Search(len(among), func(i int) bool { return fails(slices.Concat(among[:i+1], with)...) })
	}
	// isReplaceable reports whether the system gets through with another player in a suspect's place.
	isReplaceable := func(suspect ecs.ID, with ...ecs.ID) bool {
		return slices.ContainsFunc(witnesses(players, append(with, suspect)), func(other ecs.ID) bool {
			return !fails(append([]ecs.ID{other}, with...)...)
		})
	}
	last := shortestFailing(players)
	switch {
	case last == len(players):
		return 0
	case fails(players[last]):
		if isReplaceable(players[last]) {
			return players[last]
		}
		return 0
	}
	// It takes two, as in nested loops. The culprit is the one who fails with anybody.
	partner := shortestFailing(players[:last], players[last])
	pair := []ecs.ID{players[last], players[partner]}
	thirds := witnesses(players, pair)
	for _, suspect := range pair {
		failsWithAll := !slices.ContainsFunc(thirds, func(third ecs.ID) bool { return !fails(suspect, third) })
		if failsWithAll && slices.ContainsFunc(thirds, func(third ecs.ID) bool { return isReplaceable(suspect, third) }) {
			return suspect
		}
	}
	return 0
}

// witnesses returns the first few players who are not among the suspects.
func witnesses(players, suspects []ecs.ID) (others []ecs.ID) {
	for _, e := range players {
		if len(others) < maxWitnesses && !slices.Contains(suspects, e) {
			others = append(others, e)
		}
	}
	return others
}
