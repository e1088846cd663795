package world

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

const (
	// maxReruns is how many times in one tick a system that has panicked is run again.
	maxReruns = 8
	// maxOnTrial is how many quarantined entities a system tries again in one tick. It leaves reruns for new faults.
	maxOnTrial = 4

	// The seconds until a system tries an entity again: one that it could do without, and one of many that it failed on.
	culpritRetry, suspectRetry = 10, 1
)

// turn is one system's part of a tick, when that is not simply one run.
type turn struct {
	system   *rules.Handler
	onTrial  []*timer // The quarantined entities that it tries again.
	faults   []*fault
	suspects []ecs.ID // The entities that it passes over because of those faults.
}

func (w *World) runSystems() {
	if w.Clock().Paused {
		return
	}
	for i := range w.config.Kind.Systems {
		w.takeTurn(&w.config.Kind.Systems[i])
	}
	w.config.Probe("", nil)
	w.table.StartVisits(nil)
}

// takeTurn runs a system. After a panic it runs it again without the entity that was at hand.
func (w *World) takeTurn(system *rules.Handler) {
	if blocked := w.blocked(system.PlainCall()); blocked != nil {
		w.report(blocked, "the system does not run")
		return
	}
	t := turn{system: system, onTrial: w.dueForTrial(system)}
	last := w.runSystem(&t)
	for last != nil && w.namesSuspects(last) {
		t.faults = append(t.faults, last)
		t.suspects = w.fewestInAll(t.faults)
		if len(t.faults) > maxReruns {
			break
		}
		last = w.runSystem(&t)
	}
	if last != nil || len(t.faults)+len(t.onTrial) > 0 {
		w.judge(&t, last)
	}
}

func (w *World) dueForTrial(system *rules.Handler) (due []*timer) {
	for _, bar := range w.quarantine.bars[system.Label()] {
		if itemOf(bar).Sort == EntitySort && bar.retryAt <= w.tick && len(due) < maxOnTrial {
			due = append(due, bar)
		}
	}
	return due
}

func (w *World) runSystem(t *turn) *fault {
	w.table.StartVisits(w.skippedIn(t))
	return faultOf(w.attempt(t.system, running{call: t.system.PlainCall()}, 0, nil))
}

// skippedIn returns the slots that a turn's joins pass over: the suspects, and those in quarantine that are not on trial.
func (w *World) skippedIn(t *turn) *ecs.Bitset {
	bars := w.quarantine.bars[t.system.Label()]
	if len(t.suspects)+len(bars) == 0 {
		return nil
	}
	skipped := &ecs.Bitset{}
	skip := func(e ecs.ID) {
		if slot, alive := w.table.Slot(e); alive {
			skipped.Add(slot)
		}
	}
	for _, e := range t.suspects {
		skip(e)
	}
	for _, bar := range bars {
		if call := itemOf(bar).Call; !slices.Contains(t.onTrial, bar) {
			skip(cmp.Or(ecs.ID(call.Entity), w.PlayerEntity(call.Player)))
		}
	}
	return skipped
}

// namesSuspects is false for an entity that the undone run itself had spawned.
func (w *World) namesSuspects(f *fault) bool {
	_, outerLives := w.table.Slot(f.outer)
	_, innerLives := w.table.Slot(f.inner)
	return !f.overLimit && outerLives && innerLives
}

// fewestInAll returns a few entities of which one was at hand in each fault. A join inside another has two at hand, and
// the one that goes on turning up is the likely cause. In doubt it takes the inner, unless that is a player, who is
// then more likely the victim.
func (w *World) fewestInAll(faults []*fault) (chosen []ecs.ID) {
	left := slices.Clone(faults)
	for len(left) > 0 {
		var likelier, others []ecs.ID
		counts := map[ecs.ID]int{}
		for _, f := range left {
			first, second := f.inner, f.outer
			if w.roster.byEntity[f.inner] != nil {
				first, second = second, first
			}
			likelier, others = append(likelier, first), append(others, second)
			counts[first]++
			counts[second]++
		}
		best := slices.MaxFunc(append(likelier, others...), func(a, b ecs.ID) int { return counts[a] - counts[b] })
		chosen = append(chosen, best)
		left = slices.DeleteFunc(left, func(f *fault) bool { return f.involves(best) })
	}
	return chosen
}

func (f *fault) involves(e ecs.ID) bool { return f.outer == e || f.inner == e }

// judge ends a turn whose last run had a fault, or nil. A suspect is a culprit only if the system could do its work
// without them. If it had nobody left to work on, the cause is something that they share.
func (w *World) judge(t *turn, last *fault) {
	passedOver := len(t.suspects) + len(w.quarantine.bars[t.system.Label()]) - len(t.onTrial)
	shared := last == nil && !w.table.Visited() && passedOver > 1
	proven := last == nil && !shared
	for _, e := range t.suspects {
		f := *t.faults[slices.IndexFunc(t.faults, func(f *fault) bool { return f.involves(e) })]
		i := slices.IndexFunc(t.onTrial, func(bar *timer) bool { return bar.entity == e })
		switch {
		case i >= 0:
			w.keepOut(t.onTrial[i], proven)
		case shared:
			w.report(&f, "the system was undone, and fails on every entity, so none is blamed")
		default:
			w.isolate(e, &f, proven)
		}
	}
	for _, bar := range t.onTrial {
		if last == nil && !slices.Contains(t.suspects, bar.entity) && w.quarantine.items[bar.id] == bar {
			w.removeItem(bar)
		}
	}
	if last != nil {
		w.report(last, "the system's work in this tick was undone"+w.rest(last))
	}
}

// isolate has a system pass over an entity for a while.
func (w *World) isolate(e ecs.ID, f *fault, culprit bool) {
	w.blame(&f.Call, e)
	id := w.addItem(e, &Quarantined{Sort: EntitySort, Call: f.Call, Reason: f.Text})
	outcome := "the system was undone, and now passes over that entity"
	if w.keepOut(w.timers.byID[int64(id)], culprit) {
		outcome = "the system was undone, and the player disconnected"
	}
	w.report(f, outcome)
}

// keepOut sets when a quarantined entity is next tried. It disconnects a culprit who is a player, so that they gain
// nothing by it, and reports whether it has.
func (w *World) keepOut(bar *timer, culprit bool) (disconnected bool) {
	seconds := suspectRetry
	if culprit {
		seconds = culpritRetry
	}
	bar.retryAt = w.tick + uint64(seconds*w.config.Kind.TickRate)
	p := w.roster.byEntity[bar.entity]
	if p == nil || !p.connected || !culprit {
		return false
	}
	w.out.Disconnects = append(w.out.Disconnects, p.seat)
	return true
}

// readmit has the systems try a player's entity again, since its inputs or its client have changed.
func (w *World) readmit(p *player) {
	if len(w.quarantine.bars) == 0 {
		return
	}
	for _, t := range slices.Clone(w.timers.byEntity[p.entity]) {
		if item := itemOf(t); item != nil && item.Sort == EntitySort {
			w.removeItem(t)
		}
	}
}
