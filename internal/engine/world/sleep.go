package world

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file moves the entities of a Large world's sectors into memory, and out of it.

// sectorBudget returns about how many entities may wake in one tick, and how many may fall asleep.
// A sector always does either as a whole. The budget grows with the players, and with a backlog of
// idle sectors, such as a game leaves when it fills a whole map at the start.
func (w *World) sectorBudget() int {
	const base, perPlayer = 8, 52
	return base + perPlayer*w.roster.len() + len(w.sectors.idle)/16
}

// wakeSectors takes the sectors that have been loaded, and wakes as many as the budget allows,
// nearest first.
func (w *World) wakeSectors(loaded []tick.SectorContents) {
	s := w.sectors
	if s == nil {
		return
	}
	for _, contents := range loaded {
		s.addLoaded(contents)
	}
	budget := w.sectorBudget()
	for distance := range s.ready {
		done := 0
		for done < len(s.ready[distance]) && budget > 0 {
			before := w.table.Len()
			w.wakeSector(s.ready[distance][done])
			budget -= 1 + w.table.Len() - before
			done++
		}
		s.ready[distance] = slices.Delete(s.ready[distance], 0, done)
	}
}

// wakeSector wakes a sector's entities if they have been loaded, and opens it if a player wants it.
func (w *World) wakeSector(ready readySector) {
	s := w.sectors
	at := ready.Sector
	state := s.states[at]
	if ready.loaded {
		w.markStraysDirty(at)
		s.slotBuffer = w.wakeAll(s.slotBuffer[:0], ready.Entities)
		w.saves.dirty.addLoaded(w.table, s.slotBuffer, tick.Place{Sector: at, Placed: true})
		w.applyRemovals(ready.Entities)
		state.awake = true
		s.states[at] = state
	}
	if state.awake && !state.opened && state.wantedBy > 0 {
		state.opened = true
		s.states[at] = state
		_ = w.openSector(at) // The fault has been reported.
	}
}

// markStraysDirty makes the next save move the entities that are already in a waking sector into its rows.
func (w *World) markStraysDirty(at tick.Sector) {
	w.grid.Refresh()
	for _, slot := range w.grid.In(at) {
		if !w.roster.has(w.table.ID(slot)) { // A character is in no sector's rows.
			w.markDirty(slot)
		}
	}
}

// openSector runs OnSector. If that fails, the sector does not count as generated, and is in
// quarantine for as long as it stays awake. OnSector runs again by itself when it next wakes.
func (w *World) openSector(at tick.Sector) *fault {
	handlers := w.handlers(rules.OnSector, nil)
	if handlers == nil {
		return nil
	}
	s := w.sectors
	state := s.states[at]
	about := subject{detail: fmt.Sprintf("sector %d,%d", at.X, at.Y)}
	err := w.atomically(func() error {
		return w.runAll(handlers, about, 0, tick.SectorContents{Sector: at, Generated: state.generated})
	})
	if f := faultOf(err); f != nil {
		s.quarantined[at] = int64(w.addItem(0, &Quarantined{Sort: SectorSort, Call: f.Call, Reason: f.Text}))
		w.report(f, "the handler was undone, and its sector quarantined")
		return f
	}
	if !state.generated {
		state.generated = true
		s.states[at] = state
		w.saves.next.Generated = append(w.saves.next.Generated, at)
	}
	return nil
}

// sleepSectors takes the entities of idle sectors out of memory, as far as the budget allows. The
// table must have been swept, and is swept again afterwards.
func (w *World) sleepSectors() {
	s := w.sectors
	anySlept := false
	for budget := w.sectorBudget(); budget > 0 && len(s.idle) > 0 && !w.isStalled(); budget-- {
		oldest := s.idle[0]
		if w.tick-oldest.since < uint64(idleSeconds*w.config.Kind.TickRate) {
			break
		}
		s.idle = s.idle[1:]
		state, known := s.states[oldest.Sector]
		stillIdle := known && state.wantedBy == 0 && state.idleSince == oldest.since
		if !stillIdle {
			continue
		}
		if !state.awake { // It is still loading, so look at it again later.
			s.markIdle(oldest.Sector, w.tick)
			continue
		}
		if !anySlept {
			w.findDirtyRows()
			anySlept = true
		}
		budget -= w.sleepSector(oldest.Sector)
	}
	if anySlept {
		w.sweep()
	}
}

// sleepSector puts a sector's dirty and stale rows in the next save, and removes its entities. It returns how
// many there were.
func (w *World) sleepSector(at tick.Sector) int {
	s := w.sectors
	dirty := &w.saves.dirty
	slots := append(s.slotBuffer[:0], w.grid.In(at)...)
	for i := 0; i < len(slots); i++ { // The list grows, until it has every descendant.
		slots = append(slots, w.children.Slots(w.table.ID(slots[i]))...)
	}
	s.slotBuffer = slots
	for _, slot := range slots {
		if key, _ := dirty.rows.Key(slot); dirty.takeRow(key) {
			w.saves.next.Rows = append(w.saves.next.Rows, w.captureRow(key))
		}
	}
	for _, slot := range slots {
		dirty.rows.Remove(slot) // The row stays clean, since the entity stays in the store.
		id := w.table.ID(slot)
		s.sleepers.setAsleep(target{Entity: id}, true)
		for _, t := range w.timers.byEntity[id] {
			s.sleepers.setAsleep(target{Timer: timerID(t.id)}, true)
		}
		w.removeTimersOf(id)
		w.table.Doom(slot)
	}
	if item := w.quarantine.items[s.quarantined[at]]; item != nil {
		w.removeItem(item)
	}
	delete(s.quarantined, at)
	delete(s.states, at)
	s.awaitedSave[at] = w.saves.next.Number
	return len(slots)
}
