package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// ledger knows where in the store each awake entity belongs, and which of those places are out of date.
type ledger struct {
	columns []*ecs.Column // those that are saved
	watch   *ecs.Watch
	touched ecs.Bitset // slots that changed in some other way than their components
	touches []ecs.Slot // those of them that game code has added, in order, so that a rollback can take them out
	shelves ecs.Buckets[shelf]
	stale   map[shelf]bool

	next    tick.Save // what is already known of the next save
	urgent  bool      // somebody waits for it
	last    handedOver
	stalled bool
}

// shelf is a row, or a player's character.
type shelf struct {
	tick.RowKey
	owner tick.Seat
}

func newLedger(w *World) *ledger {
	l := &ledger{stale: map[shelf]bool{}, next: tick.Save{Number: 1}}
	for i, d := range w.game.Columns {
		if d.Traits&rules.Transient == 0 {
			l.columns = append(l.columns, w.columns[i])
		}
	}
	l.watch = ecs.NewLateWatch(l.columns...)
	return l
}

// touch notes that a slot must be saved again.
func (w *World) touch(slot ecs.Slot) {
	if l := w.ledger; l != nil && !l.touched.Has(slot) {
		l.touched.Add(slot)
		if w.table.Logging() {
			l.touches = append(l.touches, slot)
		}
	}
}

// untouch takes back all but the first count of touches.
func (l *ledger) untouch(count int) {
	for _, slot := range l.touches[count:] {
		l.touched.Remove(slot)
	}
	l.touches = l.touches[:count]
}

// reshelve turns what has changed into stale shelves. It comes after a sweep.
func (w *World) reshelve() {
	l := w.ledger
	changed := l.watch.Settle()
	changed.AddAll(&l.touched)
	l.touched.Clear()
	l.touches = l.touches[:0]
	for slot := range changed.All() {
		w.shelve(slot)
	}
}

func (w *World) shelve(slot ecs.Slot) {
	l, id := w.ledger, w.table.ID(slot)
	if id == 0 {
		l.unshelve(slot)
		return
	}
	to := w.shelfOf(slot)
	l.stale[to] = true
	if from, shelved := l.shelves.Key(slot); shelved && from == to {
		return
	}
	l.unshelve(slot)
	l.shelves.Put(slot, to)
	for _, child := range w.children.Slots(id) { // they go where their root goes
		w.shelve(child)
	}
}

func (l *ledger) unshelve(slot ecs.Slot) {
	if from, shelved := l.shelves.Key(slot); shelved {
		l.stale[from] = true
		l.shelves.Remove(slot)
	}
}

// shelfOf never gives a sector that is not awake, since writing one of its rows would replace what sleeps there.
func (w *World) shelfOf(slot ecs.Slot) shelf {
	to := shelf{RowKey: tick.RowKey{Block: uint64(w.table.ID(slot)) / tick.BlockSize}}
	for parents := w.columns[parentColumn]; parents.Present().Has(slot); {
		slot, _ = w.table.Slot(parentOf(parents.At(slot)))
	}
	if p := w.roster.byEntity[w.table.ID(slot)]; p != nil {
		return shelf{owner: p.seat}
	}
	if place := w.grid.Place(slot); w.sectors != nil && place.Placed && w.sectors.awake(place.Sector) {
		to.Home = place
	}
	return to
}

// shelveLoaded records that slots are just as the store has them, in the rows of a home.
func (w *World) shelveLoaded(slots []ecs.Slot, home tick.Place) {
	l := w.ledger
	if l == nil {
		return
	}
	l.watch.Forget(slots)
	for _, slot := range slots {
		l.touched.Remove(slot)
		l.unshelve(slot) // its last entity may have died since the last save
		l.shelves.Put(slot, shelf{RowKey: tick.RowKey{Home: home, Block: uint64(w.table.ID(slot)) / tick.BlockSize}})
	}
}
