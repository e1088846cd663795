package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file makes Destroy and Cancel work on entities and timers that are not awake. One that
// sleeps in a sector is removed when it wakes. One that has left with a character may next wake in
// any world, under another id, so the call only reports a mistake.

const (
	// maxRemovals is the most removals that can wait for a sector to wake.
	maxRemovals = 1 << 16
	// maxDepartedBlocks is the least number of id blocks for which a world remembers what has left
	// with a character.
	maxDepartedBlocks = 1 << 15
)

// target names either an entity or a timer.
//
// It is also the built-in event "_removal", which says that the target must go when it wakes. A
// removal is kept in one of the world's timers: see keepForever.
type target struct {
	Entity ecs.ID
	Timer  timerID
}

func (t target) describe() string {
	if t.Entity != 0 {
		return fmt.Sprint("entity ", t.Entity)
	}
	return fmt.Sprint("timer ", t.Timer)
}

// isEngineTimer reports whether the target is a timer that the engine set, which game code cannot name.
func (t target) isEngineTimer() bool { return t.Timer < 0 }

// eachTarget visits each entity, and then its timers.
func eachTarget(entities []tick.Entity, visit func(target)) {
	for i := range entities {
		visit(target{Entity: ecs.ID(entities[i].ID)})
		for _, t := range entities[i].Timers {
			visit(target{Timer: timerID(t.ID)})
		}
	}
}

// targetSet is a sparse bitset. It has a word for each block of 64 ids in which it has a member.
type targetSet map[uint64]uint64

// position locates a target in a targetSet. Entities use the even blocks, and timers the odd ones.
func (t target) position() (block, bit uint64) {
	if t.Entity != 0 {
		return uint64(t.Entity) / 64 * 2, 1 << (t.Entity % 64)
	}
	return uint64(t.Timer)/64*2 + 1, 1 << (uint64(t.Timer) % 64)
}

func (s targetSet) has(t target) bool {
	block, bit := t.position()
	return s[block]&bit != 0
}

func (s targetSet) add(t target) {
	block, bit := t.position()
	s[block] |= bit
}

func (s targetSet) remove(t target) {
	block, bit := t.position()
	if rest := s[block] &^ bit; rest == 0 {
		delete(s, block)
	} else {
		s[block] = rest
	}
}

// sleepers tells what is dead from what may be asleep, without reading the store. An old id was
// given out by a run that left no absentNote, and may be asleep until it has woken. A new id is asleep
// only if it is known to have been put to sleep.
type sleepers struct {
	firstNew   target    // firstNew has the first entity id and the first timer id that are new.
	exceptions targetSet // exceptions holds the old ids that have woken, and the new ones that sleep.
}

func newSleepers(snapshot *tick.Snapshot) sleepers {
	s := sleepers{exceptions: targetSet{}}
	if snapshot != nil {
		s.firstNew = target{ecs.ID(snapshot.Header.NextEntity), timerID(snapshot.Header.LastTimer + 1)}
	}
	return s
}

func (s *sleepers) isOld(t target) bool {
	if t.Entity != 0 {
		return t.Entity < s.firstNew.Entity
	}
	return t.Timer < s.firstNew.Timer
}

func (s *sleepers) mayBeAsleep(t target) bool { return s.isOld(t) != s.exceptions.has(t) }

func (s *sleepers) setAsleep(t target, asleep bool) {
	if t.isEngineTimer() {
		return
	}
	if s.isOld(t) == asleep {
		s.exceptions.remove(t)
	} else {
		s.exceptions.add(t)
	}
}

// absentees is what a world knows of the entities and timers that are not awake. Its maps are nil
// until they are needed.
type absentees struct {
	// removals finds the timer that keeps each waiting removal.
	removals map[target]*timer
	// These hold what has left with a character. When departed is full it replaces
	// departedEarlier, which bounds their memory.
	departed, departedEarlier targetSet
}

func (a *absentees) timerAdded(t *timer) {
	if removal, ok := t.value.(*target); ok {
		if a.removals == nil {
			a.removals = map[target]*timer{}
		}
		a.removals[*removal] = t
	}
}

func (a *absentees) timerRemoved(t *timer) {
	if removal, ok := t.value.(*target); ok {
		delete(a.removals, *removal)
	}
}

// noteDeparture remembers the entities of a character that leaves, and their timers.
func (a *absentees) noteDeparture(entities []tick.Entity) {
	if a.departed == nil || len(a.departed) >= maxDepartedBlocks {
		a.departedEarlier = a.departed
		a.departed = targetSet{}
	}
	eachTarget(entities, func(t target) {
		if !t.isEngineTimer() {
			a.departed.add(t)
		}
	})
}

func (a *absentees) hasDeparted(t target) bool { return a.departed.has(t) || a.departedEarlier.has(t) }

// noteReturn is called when a character comes back with the ids that it had.
func (w *World) noteReturn(entities []tick.Entity) {
	eachTarget(entities, func(t target) {
		if removal := w.absent.removals[t]; removal != nil {
			// The target left before a crash, so it was mistaken for one that sleeps.
			w.deleteTimer(removal)
			w.warnOfDeparted(t)
		}
		for _, set := range [...]targetSet{w.absent.departed, w.absent.departedEarlier} {
			if !t.isEngineTimer() && set.has(t) {
				set.remove(t)
				w.table.OnRollback(func() { set.add(t) })
			}
		}
	})
}

// mayBeAbsent reports whether a target that the world cannot find may be elsewhere, and not dead.
func (w *World) mayBeAbsent(t target) bool {
	if t.Entity <= ecs.ResourceID && t.Timer <= 0 {
		return false
	}
	return w.absent.hasDeparted(t) || w.sectors != nil && w.sectors.sleepers.mayBeAsleep(t)
}

// removeAbsent does the work of Destroy and Cancel for a target that is dead or not awake.
func (w *World) removeAbsent(t target) {
	if !w.mayBeAbsent(t) {
		return
	}
	switch {
	case w.absent.hasDeparted(t):
		w.warnOfDeparted(t)
	case w.absent.removals[t] == nil:
		if len(w.absent.removals) >= maxRemovals {
			w.forgetOldRemovals()
		}
		w.keepForever(0, 0, new(t))
	}
}

func (w *World) warnOfDeparted(t target) {
	w.warn("that call did nothing",
		"%s has left with a character, and is out of reach; remove it in OnLeave, or use PostTo", t.describe())
}

// forgetOldRemovals makes room for more removals. The oldest are the likeliest to be for something
// that was already dead, and so will never wake.
func (w *World) forgetOldRemovals() {
	oldestFirst := slices.SortedFunc(maps.Values(w.absent.removals), func(a, b *timer) int {
		return cmp.Compare(b.id, a.id) // The engine's timer ids count down.
	})
	for _, t := range oldestFirst[:maxRemovals/4] {
		w.removeTimer(t)
	}
	w.warn("the oldest quarter of them will do nothing",
		"%d calls of Destroy and Cancel wait for sectors to wake", maxRemovals)
}

// applyRemovals carries out the removals that wait for entities which have just woken.
func (w *World) applyRemovals(woken []tick.Entity) {
	if len(w.absent.removals) == 0 {
		return
	}
	eachTarget(woken, func(t target) {
		removal := w.absent.removals[t]
		if removal == nil {
			return
		}
		w.deleteTimer(removal)
		if t.Entity != 0 {
			w.Destroy(t.Entity)
		} else {
			w.Cancel(int64(t.Timer))
		}
	})
}
