package world

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/ecs"
)

const (
	// maxReruns is how many times in one tick a system that has panicked is run again.
	maxReruns = 8
	// workPerRestTick sets how long a system rests after it has run into a limit: a tick for each so many changes that it
	// had made. One that runs away in every tick then takes a small share of its world's time.
	workPerRestTick = 2048
)

func (w *World) runSystems() {
	if w.clock().Paused {
		return
	}
	for i := range w.config.Kind.Systems {
		system := &w.config.Kind.Systems[i]
		if w.tick < w.quarantine.restUntil[system.label] {
			continue
		}
		if blocked := w.blocked(system.plainCall); blocked != nil {
			w.report(blocked, "the system does not run")
		} else if f := w.runSystem(system, nil); f != nil {
			w.rerun(system, f)
		}
	}
	w.config.Probe("", nil)
	w.table.StartVisits(nil)
}

// runSystem runs a system once. Its joins pass over the suspects, and the entities that are quarantined from it.
func (w *World) runSystem(system *Handler, suspects []ecs.ID) *fault {
	w.table.StartVisits(w.skippedBy(system, suspects))
	return faultOf(w.attempt(system, running{call: system.plainCall}, 0, nil))
}

func (w *World) skippedBy(system *Handler, suspects []ecs.ID) *ecs.Bitset {
	barred := w.quarantine.bars[system.label]
	if len(suspects)+len(barred) == 0 {
		return nil
	}
	skipped := &ecs.Bitset{}
	skip := func(e ecs.ID) {
		if slot, alive := w.table.Slot(e); alive {
			skipped.Add(slot)
		}
	}
	for _, e := range suspects {
		skip(e)
	}
	for _, t := range barred {
		skip(ecs.ID(itemOf(t).Call.Entity))
		skip(w.PlayerEntity(itemOf(t).Call.Player))
	}
	return skipped
}

// rerun follows a system's panic. It runs the system without the entities that were at hand, and quarantines those.
func (w *World) rerun(system *Handler, last *fault) {
	var faults []*fault
	var suspects []ecs.ID
	for last != nil && w.namesSuspects(last) {
		faults = append(faults, last)
		suspects = fewestInAll(faults)
		if len(faults) > maxReruns {
			break
		}
		last = w.runSystem(system, suspects)
	}
	for _, e := range suspects {
		f := *faults[slices.IndexFunc(faults, func(f *fault) bool { return f.outer == e || f.inner == e })]
		w.isolate(e, &f)
	}
	if last == nil {
		return
	}
	outcome := "the system's work in this tick was undone"
	if rest := last.work / workPerRestTick; rest > 0 {
		w.quarantine.rest(system.label, w.tick+uint64(rest))
		outcome += fmt.Sprintf(", and it rests for %d ticks", rest)
	}
	w.report(last, outcome)
}

// namesSuspects is false for an entity that the undone run itself had spawned.
func (w *World) namesSuspects(f *fault) bool {
	_, outerLives := w.table.Slot(f.outer)
	_, innerLives := w.table.Slot(f.inner)
	return !f.overLimit && outerLives && innerLives
}

// fewestInAll returns a few entities of which one was at hand in each fault. A join inside another has two at hand, and
// the one that goes on turning up is the likely cause. In doubt it takes the inner, which is less often a player.
func fewestInAll(faults []*fault) (chosen []ecs.ID) {
	left := slices.Clone(faults)
	for len(left) > 0 {
		var candidates []ecs.ID
		counts := map[ecs.ID]int{}
		for _, f := range left {
			candidates = append(candidates, f.inner)
			counts[f.inner]++
		}
		for _, f := range left {
			candidates = append(candidates, f.outer)
			counts[f.outer]++
		}
		best := slices.MaxFunc(candidates, func(a, b ecs.ID) int { return counts[a] - counts[b] })
		chosen = append(chosen, best)
		left = slices.DeleteFunc(left, func(f *fault) bool { return f.outer == best || f.inner == best })
	}
	return chosen
}

// isolate has a system pass over an entity from now on. A player is also disconnected, so that they gain nothing by it.
func (w *World) isolate(e ecs.ID, f *fault) {
	w.blame(&f.Call, e)
	w.addItem(e, &Quarantined{Sort: EntitySort, Call: f.Call, Reason: f.Text})
	outcome := "the system was undone, and now passes over that entity"
	if p := w.roster.byEntity[e]; p != nil && p.connected {
		w.out.Disconnects = append(w.out.Disconnects, p.seat)
		outcome = "the system was undone, and the player disconnected"
	}
	w.report(f, outcome)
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
