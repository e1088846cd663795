package ecs

// Watch is one reader's own record of the slots where some columns were written, added to or
// removed from.
type Watch struct {
	table             *Table
	dirty             bool   // Something has been marked since the last Settle.
	late              bool   // The watch is read only while no savepoint is open.
	fresh             Bitset // The slots marked since the last Take or Settle.
	taken             Bitset // The set that Take or Settle last returned.
	toRepeat          Bitset // The slots that Take has returned, and must return once more.
	pointerGeneration uint64 // Table.pointerGeneration at the last Take.
}

// NewWatch starts watching columns.
func NewWatch(columns ...*Column) *Watch {
	w := &Watch{table: columns[0].table}
	w.table.flush()
	for _, c := range columns {
		c.watches = append(c.watches, w)
		w.fresh.AddAll(&c.present)
	}
	w.dirty = true
	return w
}

// NewLateWatch is like NewWatch, for a reader that never looks while a savepoint is open. It is not
// told of changes that are rolled back, so they cost it nothing.
func NewLateWatch(columns ...*Column) *Watch {
	w := NewWatch(columns...)
	w.late = true
	return w
}

// Take returns the slots that were marked since the last call. It is for use in the middle of a
// tick, and the set is valid until the next call.
//
// Game code that is still running may hold a pointer, and write through it after Take has reported
// the slot. So each slot is reported once more after that code has returned.
func (w *Watch) Take() *Bitset {
	w.collect()
	if w.pointerGeneration != w.table.pointerGeneration {
		w.pointerGeneration = w.table.pointerGeneration
		w.toRepeat, w.fresh = w.fresh, w.toRepeat
	}
	w.toRepeat.AddAll(&w.taken)
	w.taken.AddAll(&w.fresh)
	w.fresh.Clear()
	return &w.taken
}

// Settle is like Take, for the end of a tick. It includes every slot that Take has yet to repeat.
func (w *Watch) Settle() *Bitset {
	w.collect()
	w.taken.AddAll(&w.toRepeat)
	w.toRepeat.Clear()
	w.dirty = false
	return &w.taken
}

// Unchanged reports whether Settle would certainly return nothing. It is much cheaper than Settle
// when the world's memory is cold.
func (w *Watch) Unchanged() bool {
	w.table.flush()
	return !w.dirty
}

// Peek returns a copy of what Settle would return, and leaves the marks where they are.
func (w *Watch) Peek() *Bitset {
	w.table.flush()
	pending := &Bitset{}
	pending.AddAll(&w.fresh)
	pending.AddAll(&w.toRepeat)
	return pending
}

// Mark has this reader look at a slot that has not changed.
func (w *Watch) Mark(slot Slot) {
	w.fresh.Add(slot)
	w.dirty = true
}

// Marked reports whether a slot of one of the watched columns has been marked since the last Take or
// Settle. That includes what a late watch has not been given yet, because a savepoint is open.
func (w *Watch) Marked(c *Column, slot Slot) bool {
	w.table.flush()
	return w.fresh.Has(slot) || c.heldBack.Has(slot)
}

// Forget unmarks slots whose changes this reader already knows of.
func (w *Watch) Forget(slots []Slot) {
	w.table.flush()
	for _, slot := range slots {
		w.fresh.Remove(slot)
	}
}

// collect moves the new marks into taken, and leaves fresh empty.
func (w *Watch) collect() {
	w.table.flush()
	w.taken.Clear()
	w.fresh, w.taken = w.taken, w.fresh
}
