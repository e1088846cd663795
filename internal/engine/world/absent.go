package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file has Destroy and Cancel reach what is not awake. What sleeps in a sector is removed as it wakes. What has left
// with a character may next wake in any world, under another id, so the call is reported.

const (
	// maxRemovals is the most removals that wait for a sector to wake.
	maxRemovals = 1 << 16
	// maxDepartedBlocks is for how many blocks of ids, at least, a world remembers that they left with a character.
	maxDepartedBlocks = 1 << 15
)

// target names an entity or else a timer. As the built-in event "_removal", it is one that goes when it wakes. That is kept
// in a timer of the world's that never falls due, so it is undone, saved and exported as timers are.
type target struct {
	Entity ecs.ID
	Timer  timerID
}

// eachTarget visits an entity and its timers.
func eachTarget(e *tick.Entity, visit func(target)) {
	visit(target{Entity: ecs.ID(e.ID)})
	for _, t := range e.Timers {
		visit(target{Timer: timerID(t.ID)})
	}
}

// targetSet has a word for each block of 64 ids in which it has a member.
type targetSet map[uint64]uint64

// place numbers entities and timers apart: the blocks of entities are even, and those of timers odd.
func (t target) place() (block, bit uint64) {
	if t.Entity != 0 {
		return uint64(t.Entity) / 64 * 2, 1 << (t.Entity % 64)
	}
	return uint64(t.Timer)/64*2 + 1, 1 << (uint64(t.Timer) % 64)
}

func (s targetSet) has(t target) bool {
	block, bit := t.place()
	return s[block]&bit != 0
}

func (s targetSet) add(t target) {
	block, bit := t.place()
	s[block] |= bit
}

func (s targetSet) remove(t target) {
	block, bit := t.place()
	if rest := s[block] &^ bit; rest == 0 {
		delete(s, block)
	} else {
		s[block] = rest
	}
}

// sleepers tells what is dead from what may be asleep, without reading the store. Of the ids that earlier runs gave out,
// any may be asleep until it has woken. A later one is asleep only if this run has put it to sleep.
type sleepers struct {
	firstNew   target    // The first ids that the save had not given out.
	exceptions targetSet // The earlier ids that have woken, and the later ones that sleep.
}

func newSleepers(snapshot *tick.Snapshot) sleepers {
	s := sleepers{exceptions: targetSet{}}
	if snapshot != nil {
		s.firstNew = target{ecs.ID(snapshot.Header.NextEntity), timerID(snapshot.Header.LastTimer + 1)}
	}
	return s
}

func (s *sleepers) isEarlier(t target) bool {
	if t.Entity != 0 {
		return t.Entity < s.firstNew.Entity
	}
	return t.Timer < s.firstNew.Timer
}

func (s *sleepers) mayHave(t target) bool { return s.isEarlier(t) != s.exceptions.has(t) }

func (s *sleepers) note(t target, asleep bool) {
	switch {
	case t.Timer < 0: // It is the engine's own.
	case s.isEarlier(t) == asleep:
		s.exceptions.remove(t)
	default:
		s.exceptions.add(t)
	}
}

// absentees is what a world knows of the entities and timers that are not awake. Its maps are nil until they are needed.
type absentees struct {
	removals                  map[target]*timer // The timers that carry a target.
	departed, departedEarlier targetSet         // What has left with a character in this run.
}

// index follows the timers as they come and go.
func (a *absentees) index(t *timer, pending bool) {
	removal, isRemoval := t.value.(*target)
	switch {
	case !isRemoval:
	case !pending:
		delete(a.removals, *removal)
	case a.removals == nil:
		a.removals = map[target]*timer{*removal: t}
	default:
		a.removals[*removal] = t
	}
}

func (a *absentees) noteDeparture(entities []tick.Entity) {
	if a.departed == nil || len(a.departed) >= maxDepartedBlocks {
		a.departed, a.departedEarlier = targetSet{}, a.departed
	}
	for i := range entities {
		eachTarget(&entities[i], func(t target) {
			if t.Timer >= 0 {
				a.departed.add(t)
			}
		})
	}
}

// noteReturn follows a character's coming back with the ids that it had.
func (w *World) noteReturn(entities []tick.Entity) {
	for i := range entities {
		eachTarget(&entities[i], func(t target) {
			if removal := w.absent.removals[t]; removal != nil { // It left in an earlier run, and was taken to be asleep.
				w.removeTimer(removal)
				w.touchOwner(removal)
				w.warnOfDeparted(t)
			}
			for _, set := range [...]targetSet{w.absent.departed, w.absent.departedEarlier} {
				if t.Timer >= 0 && set.has(t) {
					set.remove(t)
					w.table.OnRollback(func() { set.add(t) })
				}
			}
		})
	}
}

func (a *absentees) hasDeparted(t target) bool { return a.departed.has(t) || a.departedEarlier.has(t) }

// mayBeAbsent reports whether an entity or a timer that the world has not found may be elsewhere, and not dead.
func (w *World) mayBeAbsent(t target) bool {
	if t.Entity <= ecs.ResourceID && t.Timer <= 0 {
		return false
	}
	return w.absent.hasDeparted(t) || w.sectors != nil && w.sectors.sleepers.mayHave(t)
}

// removeAbsent is Destroy or Cancel for what is dead, or not awake.
func (w *World) removeAbsent(t target) {
	a := &w.absent
	switch {
	case !w.mayBeAbsent(t):
	case a.hasDeparted(t):
		w.warnOfDeparted(t)
	case a.removals[t] == nil:
		if len(a.removals) >= maxRemovals {
			w.forgetOldRemovals()
		}
		w.keepForever(0, 0, new(t))
	}
}

func (w *World) warnOfDeparted(t target) {
	w.warn("that call did nothing", "%s has left with a character, and is out of reach; remove it in OnLeave, or use PostTo", t.describe())
}

func (t target) describe() string {
	if t.Entity != 0 {
		return fmt.Sprint("entity ", t.Entity)
	}
	return fmt.Sprint("timer ", t.Timer)
}

// forgetOldRemovals makes room. The oldest are the likeliest to be for what was already dead, and so will never wake.
func (w *World) forgetOldRemovals() {
	oldestFirst := slices.SortedFunc(maps.Values(w.absent.removals), func(a, b *timer) int { return cmp.Compare(b.id, a.id) })
	for _, t := range oldestFirst[:maxRemovals/4] {
		w.removeTimer(t)
	}
	w.warn("the oldest quarter of them will do nothing", "%d calls of Destroy and Cancel wait for sectors to wake", maxRemovals)
}

// applyRemovals destroys and cancels what was meant to go, of entities that have just woken.
func (w *World) applyRemovals(entities []tick.Entity) {
	for i := 0; i < len(entities) && len(w.absent.removals) > 0; i++ {
		eachTarget(&entities[i], func(t target) {
			removal := w.absent.removals[t]
			if removal == nil {
				return
			}
			w.removeTimer(removal)
			w.touchOwner(removal)
			if t.Entity != 0 {
				w.Destroy(t.Entity)
			} else {
				w.Cancel(int64(t.Timer))
			}
		})
	}
}
