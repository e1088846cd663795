package ecs

// Watch is one reader's own record of the slots where some columns were written, added to or removed from.
type Watch struct {
	table   *Table
	stirred bool // something has been marked since the last Settle
	late    bool // It is read only between savepoints.
	fresh   Bitset
	taken   Bitset // what Take or Settle last returned
	early   Bitset // what Take has returned and not yet repeated
	era     uint64 // the table's, at the last Take
}

// NewWatch starts watching columns.
func NewWatch(columns ...*Column) *Watch {
	w := &Watch{table: columns[0].table}
	w.table.flush()
	for _, c := range columns {
		c.watches = append(c.watches, w)
		w.fresh.AddAll(&c.present)
	}
	w.stirred = true
	return w
}

// NewLateWatch is NewWatch for a reader that never looks while a savepoint is open. It is not told of changes that are
// rolled back, so they cost it nothing.
func NewLateWatch(columns ...*Column) *Watch {
	w := NewWatch(columns...)
	w.late = true
	return w
}

// Take returns the slots marked since the last call, in the middle of a tick. It repeats, once, those that it returned
// to game code that has since ended, which may have kept a pointer and written through it after they were looked at.
// The set is good until the next call.
func (w *Watch) Take() *Bitset {
	w.turn()
	if w.era != w.table.era {
		w.era, w.early, w.fresh = w.table.era, w.fresh, w.early
	}
	w.early.AddAll(&w.taken)
	w.taken.AddAll(&w.fresh)
	w.fresh.Clear()
	return &w.taken
}

// Settle is Take for the end of a tick. It repeats all that Take has yet to.
func (w *Watch) Settle() *Bitset {
	w.turn()
	w.taken.AddAll(&w.early)
	w.early.Clear()
	w.stirred = false
	return &w.taken
}

// Unchanged reports whether Settle would certainly return nothing. It is much cheaper, in a world whose memory is cold.
func (w *Watch) Unchanged() bool {
	w.table.flush()
	return !w.stirred
}

// Forget unmarks slots whose changes this reader knows of.
func (w *Watch) Forget(slots []Slot) {
	w.table.flush()
	for _, slot := range slots {
		w.fresh.Remove(slot)
	}
}

func (w *Watch) turn() {
	w.table.flush()
	w.taken.Clear()
	w.fresh, w.taken = w.taken, w.fresh
}
