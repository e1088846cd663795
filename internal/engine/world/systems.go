package world

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// This file runs the systems. When one panics, it is undone and run again without the entity that it
// was visiting, which is a suspect. If the system then gets through, the suspect is the culprit.
// Either way the entity is quarantined: that system skips it for a while, and then retries it.

const (
	// maxReruns is how many times in one tick a system that has panicked is run again.
	maxReruns = 8
	// maxRetries is how many quarantined entities a system retries in one tick. It is less than
	// maxReruns, so that some reruns are left for new faults.
	maxRetries = 4

	// These say how long a system skips a quarantined entity.
	culpritRetrySeconds = 10
	suspectRetrySeconds = 1
)

// systemTurn is one system's part of a tick, which after a panic takes several runs.
type systemTurn struct {
	system   *rules.Handler
	retries  []*timer // retries holds the quarantine items of the entities that it tries again.
	faults   []*fault
	suspects []ecs.ID // suspects holds the entities that it skips because of those faults.
	random   rand.PCG // random is the random state from which its last run began.
}

func (w *World) runSystems() {
	if w.Clock().Paused {
		return
	}
	for i := range w.config.Kind.Systems {
		w.runTurn(&w.config.Kind.Systems[i])
	}
	w.config.Probe("", nil)
	w.table.StartVisits(nil)
}

// runTurn runs a system, again and again if skipping entities may get it past a panic.
func (w *World) runTurn(system *rules.Handler) {
	if blocked := w.checkBlocked(system.PlainCall()); blocked != nil {
		w.report(blocked, "the system does not run")
		return
	}
	turn := systemTurn{system: system, retries: w.dueRetries(system)}
	lastFault := w.runSystem(&turn)
	for reruns := 0; lastFault != nil; reruns++ {
		w.blamePlayer(&turn, lastFault)
		if !w.hasSuspects(lastFault) {
			break
		}
		turn.faults = append(turn.faults, lastFault)
		turn.suspects = w.pickSuspects(turn.faults)
		if reruns == maxReruns {
			break
		}
		lastFault = w.runSystem(&turn)
	}
	if lastFault != nil || len(turn.faults)+len(turn.retries) > 0 {
		w.updateQuarantine(&turn, lastFault)
	}
}

// dueRetries returns the items of the quarantined entities that a system should now try again.
func (w *World) dueRetries(system *rules.Handler) (due []*timer) {
	for _, t := range w.quarantine.blockers[system.Label()] {
		if itemOf(t).Sort == EntitySort && t.retryAt <= w.tick && len(due) < maxRetries {
			due = append(due, t)
		}
	}
	return due
}

// runSystem runs a system once, and undoes it if it fails.
func (w *World) runSystem(turn *systemTurn) *fault {
	turn.random = *w.random
	return w.runSystemWith(turn, playerList{omitted: w.omittedPlayers(turn)})
}

func (w *World) runSystemWith(turn *systemTurn, players playerList) *fault {
	w.askedForPlayers = false
	w.table.StartVisits(w.slotsToSkip(turn))
	return faultOf(w.attempt(turn.system, runningCode{call: turn.system.PlainCall(), players: players}, 0, nil))
}

// slotsToSkip returns the slots that a system's joins leave out: its suspects, and its quarantined
// entities that are not being retried.
func (w *World) slotsToSkip(turn *systemTurn) *ecs.Bitset {
	blockers := w.quarantine.blockers[turn.system.Label()]
	if len(turn.suspects)+len(blockers) == 0 {
		return nil
	}
	skipped := &ecs.Bitset{}
	skip := func(e ecs.ID) {
		if slot, alive := w.table.Slot(e); alive {
			skipped.Add(slot)
		}
	}
	for _, e := range turn.suspects {
		skip(e)
	}
	for _, t := range blockers {
		if !slices.Contains(turn.retries, t) {
			call := itemOf(t).Call
			skip(cmp.Or(ecs.ID(call.Entity), w.PlayerEntity(call.Player)))
		}
	}
	return skipped
}

// hasSuspects reports whether a fault points at entities that can be skipped. An entity that the
// undone run had spawned cannot be, since it is gone.
func (w *World) hasSuspects(f *fault) bool {
	return !f.overLimit && w.isAlive(f.outer) && w.isAlive(f.inner)
}

// pickSuspects returns a few entities such that every fault involves one of them.
//
// In nested joins a fault involves two entities, and the one that turns up in more faults is the
// likely cause. A tie goes to the inner one, unless that is a player, who is more likely the victim.
func (w *World) pickSuspects(faults []*fault) (suspects []ecs.ID) {
	unexplained := slices.Clone(faults)
	for len(unexplained) > 0 {
		var likelier, others []ecs.ID
		counts := map[ecs.ID]int{}
		for _, f := range unexplained {
			first, second := f.inner, f.outer
			if w.roster.has(f.inner) {
				first, second = second, first
			}
			likelier = append(likelier, first)
			others = append(others, second)
			counts[first]++
			counts[second]++
		}
		// MaxFunc returns the first of equals.
		best := slices.MaxFunc(append(likelier, others...), func(a, b ecs.ID) int { return counts[a] - counts[b] })
		suspects = append(suspects, best)
		unexplained = slices.DeleteFunc(unexplained, func(f *fault) bool { return f.involves(best) })
	}
	return suspects
}

func (f *fault) involves(e ecs.ID) bool { return f.outer == e || f.inner == e }

// updateQuarantine ends a turn that had faults or retries. lastFault is nil if its last run got through.
//
// The suspects are culprits only if the system could do its work without them. If it got through
// because it had no entity left to visit, the cause is something that they all share.
func (w *World) updateQuarantine(turn *systemTurn, lastFault *fault) {
	gotThrough := lastFault == nil
	skipped := len(turn.suspects) + len(w.quarantine.blockers[turn.system.Label()]) - len(turn.retries)
	provenByTrials := slices.ContainsFunc(turn.faults, (*fault).isInPlayersLoop)
	sharedCause := gotThrough && !w.table.Visited() && skipped > 1 && !provenByTrials
	areCulprits := gotThrough && !sharedCause
	for _, e := range turn.suspects {
		firstFault := slices.IndexFunc(turn.faults, func(f *fault) bool { return f.involves(e) })
		f := *turn.faults[firstFault] // Copy it, because two suspects may share a fault.
		retry := slices.IndexFunc(turn.retries, func(t *timer) bool { return t.entity == e })
		switch {
		case retry >= 0:
			w.scheduleRetry(turn.retries[retry], areCulprits)
		case sharedCause:
			w.report(&f, "the system was undone, and fails on every entity, so none is blamed")
		default:
			w.quarantineEntity(e, &f, areCulprits)
		}
	}
	for _, t := range turn.retries {
		passed := gotThrough && !slices.Contains(turn.suspects, t.entity)
		if passed && w.quarantine.items[t.id] == t { // The item is gone if the system destroyed its entity.
			w.removeItem(t)
		}
	}
	if !gotThrough {
		cooldown := w.startCooldown(lastFault)
		w.report(lastFault, "the system's work in this tick was undone"+cooldown)
	}
}

// quarantineEntity makes the system that failed skip an entity for a while.
func (w *World) quarantineEntity(e ecs.ID, f *fault, culprit bool) {
	w.blame(&f.Call, e)
	if !w.isAlive(e) { // The run that skipped it has destroyed it, and no timer may outlive its entity.
		w.report(f, "the system was undone, and has since destroyed that entity")
		return
	}
	id := w.addItem(e, &Quarantined{Sort: EntitySort, Call: f.Call, Reason: f.Text})
	disconnected := w.scheduleRetry(w.timers.find(id), culprit)
	if disconnected {
		w.report(f, "the system was undone, and the player disconnected")
	} else {
		w.report(f, "the system was undone, and now passes over that entity")
	}
}

// scheduleRetry sets when a quarantined entity is next tried. A culprit who is a player is also
// disconnected, so that they gain nothing from being skipped.
func (w *World) scheduleRetry(item *timer, culprit bool) (disconnected bool) {
	seconds := suspectRetrySeconds
	if culprit {
		seconds = culpritRetrySeconds
	}
	item.retryAt = w.tick + uint64(seconds*w.config.Kind.TickRate)
	p := w.roster.byEntity[item.entity]
	if p == nil || !p.connected || !culprit {
		return false
	}
	w.out.Disconnects = append(w.out.Disconnects, p.seat)
	return true
}

// unquarantinePlayer lets every system visit a player's entity again. It is called when their inputs
// are released or their client changes, since either may have removed the cause.
func (w *World) unquarantinePlayer(p *player) {
	if len(w.quarantine.blockers) == 0 {
		return
	}
	for _, t := range slices.Clone(w.timers.byEntity[p.entity]) {
		if item := itemOf(t); item != nil && item.Sort == EntitySort {
			w.removeItem(t)
		}
	}
}
