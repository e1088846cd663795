package ecs

import (
	"sync/atomic"
	"unsafe"
)

// window is a page of a column that a join's loop is writing to. It holds all that a write needs,
// so that the write is a few instructions, which the compiler puts into the loop.
type window struct {
	first Slot // The first slot of the page.
	open  bool // The column is in Table.windows.
	// The slots that have the component, and whose old values need no more logging.
	ready   uint64
	written uint64 // The slots that were written to, and are not in Column.changed yet.
	values  unsafe.Pointer
}

// Mut is like Write, and much faster for the entity that a join is visiting. size is that of the
// column's values. slow must be (*Column).Write: the compiler counts a call of a parameter as
// cheap, and would not inline a function that called Write by name.
func (c *Column) Mut(id ID, size uintptr, slow func(*Column, ID) unsafe.Pointer) unsafe.Pointer {
	index := c.table.hint - c.window.first
	// After Halt no id matches, so Write is called, and stops the game's code. An index beyond the
	// page has no bit in ready.
	if ID(atomic.LoadUint64(&c.table.halted))|c.table.hintID != id || c.window.ready&(1<<index) == 0 {
		return slow(c, id)
	}
	c.window.written |= 1 << index
	return unsafe.Add(c.window.values, uintptr(index)*size)
}

// moveWindow puts the column's window on a page, in which some slot has just been marked.
func (c *Column) moveWindow(page int) {
	w, t := &c.window, c.table
	if !w.open {
		t.windows = append(t.windows, c)
	}
	c.changed.AddWord(w.first.page(), w.written)
	*w = window{
		first:  Slot(page * PageSize),
		open:   true,
		ready:  c.present.Word(page),
		values: c.pages[page].values,
	}
	if t.log.open > 0 {
		w.ready &= c.pages[page].logged
	}
}

// closeWindows passes the windows' writes on to their columns' change marks. It is called before
// those marks are read, and whenever a savepoint opens or closes.
func (t *Table) closeWindows() {
	for _, c := range t.windows {
		c.changed.AddWord(c.window.first.page(), c.window.written)
		c.window = window{}
	}
	t.windows = t.windows[:0]
}
