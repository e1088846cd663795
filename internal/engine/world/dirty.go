package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// rowKey names the place in the store where an entity is saved: a row, or a player's character.
type rowKey struct {
	tick.RowKey
	owner tick.Seat // owner is the seat whose character it is. It is 0 for a row.
}

// compareRowKeys gives saves an order that does not depend on a map's.
func compareRowKeys(a, b rowKey) int {
	if a.Home.Placed != b.Home.Placed {
		if a.Home.Placed {
			return 1
		}
		return -1
	}
	return cmp.Or(
		cmp.Compare(a.owner, b.owner),
		cmp.Compare(a.Home.X, b.Home.X),
		cmp.Compare(a.Home.Y, b.Home.Y),
		cmp.Compare(a.Block, b.Block),
	)
}

// dirtyTracker knows the row of each awake entity, and which rows are out of date in the store.
type dirtyTracker struct {
	// movement collects the slots that have moved, and watch those whose other saved components have changed.
	watch, movement *ecs.Watch
	// recentMoves collects the slots that have moved in one part of a tick. It is nil unless movement waits.
	recentMoves *ecs.Watch
	// lists also collects the changes to the components that are kept in pieces. It is nil if there are none.
	lists *ecs.Watch
	// marked holds the slots that have changed in another way, such as by a spawn or a new timer.
	marked ecs.Bitset
	// markLog lists the slots that were marked inside a savepoint, so that a rollback can unmark them.
	markLog []ecs.Slot

	rows      ecs.Buckets[rowKey]
	dirtyRows map[rowKey]bool
	stale     staleRows
}

// rollBackMarks unmarks all but the first count slots of markLog.
func (d *dirtyTracker) rollBackMarks(count int) {
	for _, slot := range d.markLog[count:] {
		d.marked.Remove(slot)
	}
	d.markLog = d.markLog[:count]
}

// watchSavedColumns starts the watches.
func (d *dirtyTracker) watchSavedColumns(types []*rules.Type, columns []*ecs.Column, movementWaits bool) {
	var movement, others, lists, moves []*ecs.Column
	for i, t := range types {
		switch {
		case t.Has(rules.Transient):
		case isMovement(t):
			movement = append(movement, columns[i])
		default:
			others = append(others, columns[i])
		}
		if t.Has(rules.Movement) && !t.Has(rules.Transient) {
			moves = append(moves, columns[i])
		}
		if isKeptInPieces(t) {
			lists = append(lists, columns[i])
		}
	}
	d.watch = ecs.NewLateWatch(others...)
	d.movement = ecs.NewLateWatch(movement...)
	if len(lists) > 0 {
		d.lists = ecs.NewLateWatch(lists...)
	}
	if movementWaits {
		d.recentMoves = ecs.NewLateWatch(moves...)
		for _, column := range movement {
			column.ReportPresence(&d.marked)
		}
	}
}

// takeChangedSlots returns the slots that have changed since the last call, other than by moving.
func (d *dirtyTracker) takeChangedSlots() *ecs.Bitset {
	changed := d.watch.Settle()
	changed.AddAll(&d.marked)
	d.marked.Clear()
	d.markLog = d.markLog[:0]
	return changed
}

// takeDirtyRows returns the dirty rows in order, and counts them as clean from now on.
func (d *dirtyTracker) takeDirtyRows() []rowKey {
	keys := slices.SortedFunc(maps.Keys(d.dirtyRows), compareRowKeys)
	// A cleared map keeps its size, so every later save would cost as much as the largest.
	d.dirtyRows = make(map[rowKey]bool, len(keys))
	for _, key := range keys {
		d.stale.remove(key)
	}
	return keys
}

// takeRow reports whether a row is dirty or stale, and counts it as clean from now on.
func (d *dirtyTracker) takeRow(key rowKey) (outOfDate bool) {
	outOfDate = d.dirtyRows[key] || d.stale.has(key)
	delete(d.dirtyRows, key)
	d.stale.remove(key)
	return outOfDate
}

// put files a changed slot under a row, which becomes dirty. It reports whether that row is a new
// one for the slot.
func (d *dirtyTracker) put(slot ecs.Slot, to rowKey) (moved bool) {
	d.dirtyRows[to] = true
	if from, ok := d.rows.Key(slot); ok && from == to {
		return false
	}
	d.remove(slot)
	d.rows.Put(slot, to)
	return true
}

// remove takes a slot out of its row, which becomes dirty.
func (d *dirtyTracker) remove(slot ecs.Slot) {
	if from, ok := d.rows.Key(slot); ok {
		d.dirtyRows[from] = true
		d.rows.Remove(slot)
	}
}

// addLoaded files slots that have just been loaded from the rows of a home, and so are clean.
func (d *dirtyTracker) addLoaded(table *ecs.Table, slots []ecs.Slot, home tick.Place) {
	d.watch.Forget(slots)
	d.movement.Forget(slots)
	if d.recentMoves != nil {
		d.recentMoves.Forget(slots)
	}
	for _, slot := range slots {
		d.marked.Remove(slot)
		d.remove(slot) // The slot's previous entity may have died since the last save.
		d.rows.Put(slot, rowKey{RowKey: tick.RowKey{Home: home, Block: blockOf(table.ID(slot))}})
	}
}

func blockOf(e ecs.ID) uint64 { return uint64(e) / tick.BlockSize }

// markDirty notes that a slot must be saved again, although none of its components may have changed.
func (w *World) markDirty(slot ecs.Slot) {
	if w.saves == nil {
		return
	}
	if d := &w.saves.dirty; !d.marked.Has(slot) {
		d.marked.Add(slot)
		if w.table.Logging() {
			d.markLog = append(d.markLog, slot)
		}
	}
}

// findDirtyRows turns the slots that have changed into dirty or stale rows. The table must have been swept.
func (w *World) findDirtyRows() {
	for slot := range w.saves.dirty.takeChangedSlots().All() {
		w.assignRow(slot)
	}
	w.findStaleRows()
	w.findChangedLists()
}

func (w *World) assignRow(slot ecs.Slot) {
	id := w.table.ID(slot)
	if id == 0 {
		w.saves.dirty.remove(slot)
		return
	}
	w.noteForPiece(slot, id)
	moved := w.saves.dirty.put(slot, w.rowKeyOf(slot))
	if moved {
		w.noteForPiece(slot, id)                     // It has left one place and come to another, and both must know.
		for _, child := range w.children.Slots(id) { // Children are saved where their root is.
			w.assignRow(child)
		}
	}
}

// rowKeyOf returns where an entity belongs. Its home is never a sector that is not awake, because
// writing one of that sector's rows would overwrite the entities that sleep there.
func (w *World) rowKeyOf(slot ecs.Slot) rowKey {
	root := slot
	parents := w.Parents()
	for parents.Present().Has(root) {
		root, _ = w.table.Slot(parentOf(parents.At(root)))
	}
	if p := w.roster.byEntity[w.table.ID(root)]; p != nil {
		return rowKey{owner: p.seat}
	}
	key := rowKey{RowKey: tick.RowKey{Block: blockOf(w.table.ID(slot))}}
	place := w.grid.Place(root)
	if w.sectors != nil && place.Placed && w.sectors.isAwake(place.Sector) {
		key.Home = place
	}
	return key
}
