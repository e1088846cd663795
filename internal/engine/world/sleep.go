package world

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// In one tick, about this many entities wake, and as many fall asleep. A sector does either whole.
const baseBudget, budgetPerPlayer = 8, 52

// budget also grows with a backlog, such as a game leaves when it fills a whole map at the start.
func (w *World) budget() int {
	return baseBudget + budgetPerPlayer*w.roster.len() + len(w.sectors.idle)/16
}

// wakeSectors takes in what was loaded, and wakes as much as one tick may, nearest first.
func (w *World) wakeSectors(loaded []tick.SectorContents) {
	s := w.sectors
	if s == nil {
		return
	}
	for _, contents := range loaded {
		state := s.known[contents.Sector]
		state.made = contents.Generated
		s.known[contents.Sector], s.ready[state.rank] = state, append(s.ready[state.rank], readySector{contents, true})
	}
	budget := w.budget()
	for rank := range s.ready {
		done := 0
		for ; done < len(s.ready[rank]) && budget > 0; done++ {
			before := w.table.Len()
			w.wakeSector(s.ready[rank][done])
			budget -= 1 + w.table.Len() - before
		}
		s.ready[rank] = slices.Delete(s.ready[rank], 0, done)
	}
}

func (w *World) wakeSector(ready readySector) {
	s, at := w.sectors, ready.Sector
	state := s.known[at]
	if ready.loaded {
		w.grid.Refresh()
		for _, stray := range w.grid.In(at) {
			if w.roster.byEntity[w.table.ID(stray)] == nil { // a character has no home
				w.touch(stray)
			}
		}
		s.woken = w.wakeAll(s.woken[:0], ready.Entities)
		w.shelveLoaded(s.woken, tick.Place{Sector: at, Placed: true})
		w.applyRemovals(ready.Entities)
		state.awake = true
		s.known[at] = state
	}
	if state.awake && !state.open && state.near > 0 {
		state.open = true
		s.known[at] = state
		_ = w.openSector(at)
	}
}

// openSector runs OnSector. If that fails the sector does not count as filled, so the next try is a first again.
func (w *World) openSector(at tick.Sector) *fault {
	opening, state := occasion{trigger: rules.OnSector}, w.sectors.known[at]
	if w.handlers(opening) == nil {
		return nil
	}
	about := subject{detail: fmt.Sprintf("sector %d,%d", at.X, at.Y)}
	f := faultOf(w.atomically(func() error {
		return w.runAll(opening, about, 0, tick.SectorContents{Sector: at, Generated: state.made})
	}))
	if f != nil {
		w.holdSector(at, f)
	} else if !state.made {
		state.made = true
		w.sectors.known[at] = state
		w.ledger.next.Generated = append(w.ledger.next.Generated, at)
	}
	return f
}

// holdSector keeps a sector in quarantine for as long as it is awake. OnSector runs by itself when it next wakes.
func (w *World) holdSector(at tick.Sector, f *fault) {
	item := &Quarantined{Sort: SectorSort, Call: f.Call, Reason: f.Text}
	w.sectors.failed[at] = int64(w.addItem(0, item))
	w.report(f, "the handler was undone, and its sector quarantined")
}

func (w *World) forgetSector(at tick.Sector) {
	if t := w.quarantine.items[w.sectors.failed[at]]; t != nil {
		w.removeItem(t)
	}
	delete(w.sectors.failed, at)
}

// sleepSectors takes the entities of idle sectors out of memory. It comes after a sweep, and leaves the table swept.
func (w *World) sleepSectors() {
	s, slept := w.sectors, false
	for budget := w.budget(); budget > 0 && len(s.idle) > 0 && !w.stalled(); budget-- {
		next := s.idle[0]
		if w.tick-next.since < uint64(idleSeconds*w.config.Kind.TickRate) {
			break
		}
		s.idle = s.idle[1:]
		switch state, known := s.known[next.Sector]; {
		case !known || state.near > 0 || state.idleSince != next.since:
		case !state.awake:
			state.near++ // so that it can be abandoned again, to wait for its load
			s.known[next.Sector] = state
			w.abandon(next.Sector)
		default:
			if !slept {
				w.reshelve()
				slept = true
			}
			budget -= w.sleepSector(next.Sector)
		}
	}
	if slept {
		w.sweep()
	}
}

// sleepSector puts the sector's stale rows in the next save, and returns how many entities it took out.
func (w *World) sleepSector(at tick.Sector) int {
	s, l := w.sectors, w.ledger
	slots := append(s.woken[:0], w.grid.In(at)...)
	for i := 0; i < len(slots); i++ {
		slots = append(slots, w.children.Slots(w.table.ID(slots[i]))...)
	}
	for _, slot := range slots {
		if row, _ := l.shelves.Key(slot); l.stale[row] {
			l.next.Rows = append(l.next.Rows, w.row(row))
			delete(l.stale, row)
		}
	}
	for _, slot := range slots {
		l.shelves.Remove(slot)
		id := w.table.ID(slot)
		s.sleepers.note(target{Entity: id}, true)
		for _, t := range w.timers.byEntity[id] {
			s.sleepers.note(target{Timer: timerID(t.id)}, true)
		}
		w.cancelAll(id)
		w.table.Doom(slot)
	}
	delete(s.known, at)
	w.forgetSector(at)
	s.unsettled[at], s.woken = l.next.Number, slots
	return len(slots)
}
