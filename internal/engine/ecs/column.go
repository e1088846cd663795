package ecs

import (
	"reflect"
	"unsafe"
)

// Column holds one component for all of a table's entities. It is untyped, and package sim wraps it
// in a typed API.
type Column struct {
	count   int // count and present come first, so that checking an empty column reads one cache line.
	present Bitset
	table   *Table
	typ     reflect.Type
	size    uintptr
	pages   []page
	changed Bitset // The slots that have changed since the last flush to the watches.
	marked  bool   // The column is in Table.marked.
	written bool   // The column has been written to since the last Table.List.
	watches []*Watch
	doomed  Bitset         // The doomed slots whose values have not been zeroed yet.
	blank   unsafe.Pointer // A zero value that is never written to.

	// Unless this is nil, it is given each slot that gains or loses the component.
	presenceChanges *Bitset

	// The changes in open savepoints that the late watches have not been given yet.
	heldBack     Bitset
	number       uint16 // The column's index in Table.columns.
	hasPointers  bool   // The type holds a string or a list.
	hasOldValues bool   // The column is in Table.withOldValues.
	// If the type holds pointers, this slice has the old values for the undo log.
	oldValues reflect.Value
	window    window
}

// page holds the values of PageSize consecutive slots.
type page struct {
	// Nil, or a *[PageSize]T that never moves. A slot without the component holds zero.
	values unsafe.Pointer
	// The slots whose old values the latest savepoint has logged. It is valid only while stamp
	// equals the log's.
	logged uint64
	stamp  uint64
}

// NewColumn adds a column of the given type.
func (t *Table) NewColumn(typ reflect.Type) *Column {
	c := &Column{table: t, typ: typ, size: typ.Size(), blank: reflect.New(typ).UnsafePointer()}
	c.number = uint16(len(t.columns))
	if holdsPointers(typ) {
		c.hasPointers = true
		c.oldValues = reflect.New(reflect.SliceOf(typ)).Elem()
	}
	t.columns = append(t.columns, c)
	return c
}

// Table returns the table that the column belongs to.
func (c *Column) Table() *Table { return c.table }

// Len counts the entities that have the component.
func (c *Column) Len() int { return c.count }

// Present returns the set of slots that have the component. The caller must not change it.
func (c *Column) Present() *Bitset { return &c.present }

// Has reports whether a living entity has the component.
func (c *Column) Has(id ID) bool { return c.present.Has(c.table.componentSlot(id)) }

// Had reports whether a doomed entity had the component.
func (c *Column) Had(id ID) bool { return c.doomed.Has(c.table.componentSlot(id)) }

// Read points to an entity's value, or to a zero value if it has none. The caller must not write
// through the pointer.
func (c *Column) Read(id ID) unsafe.Pointer {
	// This repeats At and Slot.page by hand, to keep sim's Get small enough to be inlined.
	slot := c.table.componentSlot(id)
	if int(slot/PageSize) < len(c.pages) {
		if values := c.pages[slot/PageSize].values; values != nil {
			return unsafe.Add(values, uintptr(slot%PageSize)*c.size)
		}
	}
	return c.blank
}

// Write points to an entity's value and marks it as changed. For a doomed entity it points to a
// copy. If the entity has no value, it reports a mistake and points to a new zero value.
func (c *Column) Write(id ID) unsafe.Pointer {
	slot := c.table.componentSlot(id)
	if !c.present.Has(slot) {
		return c.throwawayCopy(id)
	}
	// Log the old value for undo, unless this savepoint already has it.
	p := &c.pages[slot.page()]
	if p.stamp != c.table.log.stamp || p.logged&slot.bit() == 0 {
		c.logBeforeWrite(slot.page(), slot.bit())
	}
	// If the page already has a change mark, setting one more bit is enough.
	page, l := slot.page(), c.changed.later
	if l != nil && page < len(l.words) && l.words[page] != 0 {
		l.words[page] |= slot.bit()
	} else {
		c.mark(page, slot.bit())
	}
	// Values that are logged one by one would gain nothing from a window.
	if slot == c.table.hint && c.table.visits.depth > 0 && c.logsPages() {
		c.moveWindow(page)
	}
	return c.At(slot)
}

// throwawayCopy gives Write something to point to when the entity lacks the component.
func (c *Column) throwawayCopy(id ID) unsafe.Pointer {
	if !c.Had(id) {
		c.table.Mistake("Mut was called for entity %d, which has no %v; check Has first, or use Set",
			id, c.typ)
	}
	spare := reflect.New(c.typ)
	spare.Elem().Set(reflect.NewAt(c.typ, c.Read(id)).Elem())
	return spare.UnsafePointer()
}

// At points to the value in a slot that has the component.
func (c *Column) At(slot Slot) unsafe.Pointer {
	return unsafe.Add(c.pages[slot.page()].values, uintptr(slot%PageSize)*c.size)
}

func (c *Column) value(slot Slot) reflect.Value { return reflect.NewAt(c.typ, c.At(slot)).Elem() }

// Page points to the values of a page in which some slot has the component. The caller must not
// change them.
func (c *Column) Page(page int) unsafe.Pointer { return c.pages[page].values }

// Edit is like Page, but the caller may write to the slots in word. It must then Mark those that it
// changed.
func (c *Column) Edit(page int, word uint64) unsafe.Pointer {
	c.logBeforeWrite(page, word)
	return c.pages[page].values
}

// Size returns the size of one value in bytes.
func (c *Column) Size() uintptr { return c.size }

// Mark notes that some slots of a page have been written to through Edit.
func (c *Column) Mark(page int, word uint64) {
	if word != 0 {
		c.mark(page, word)
	}
}

// Put gives a living entity's slot the component if it lacks it, marks it changed and points to it.
func (c *Column) Put(slot Slot) unsafe.Pointer {
	if c.present.Has(slot) {
		c.logBeforeWrite(slot.page(), slot.bit())
		c.mark(slot.page(), slot.bit())
		return c.At(slot)
	}
	c.table.record(change{kind: componentAdded, column: c.number, slot: slot})
	c.pages = Grown(c.pages, slot.page())
	if p := &c.pages[slot.page()]; p.values == nil {
		p.values = reflect.New(reflect.ArrayOf(PageSize, c.typ)).UnsafePointer()
	}
	c.show(slot)
	return c.At(slot)
}

// Set is like Put, but also stores a value of the column's type.
func (c *Column) Set(slot Slot, value reflect.Value) {
	reflect.NewAt(c.typ, c.Put(slot)).Elem().Set(value)
}

// Copy returns a pointer to a copy of the value in a slot that has the component.
func (c *Column) Copy(slot Slot) any {
	value := reflect.New(c.typ)
	value.Elem().Set(c.value(slot))
	return value.Interface()
}

// Remove takes the component from a slot, if it has it.
func (c *Column) Remove(slot Slot) {
	if c.present.Has(slot) {
		c.logBeforeWrite(slot.page(), slot.bit())
		c.table.record(change{kind: componentRemoved, column: c.number, slot: slot})
		c.hide(slot)
		c.zero(slot)
	}
}

// show makes a slot have the component, without touching its value.
func (c *Column) show(slot Slot) {
	c.present.Add(slot)
	c.mark(slot.page(), slot.bit())
	c.count++
	c.notePresenceChange(slot)
}

// hide makes a slot lack the component, without touching its value.
func (c *Column) hide(slot Slot) {
	c.present.Remove(slot)
	c.window.ready = 0
	c.mark(slot.page(), slot.bit())
	c.count--
	c.notePresenceChange(slot)
}

func (c *Column) notePresenceChange(slot Slot) {
	c.table.structureVersion++
	if c.presenceChanges != nil {
		c.presenceChanges.Add(slot)
	}
}

// ReportPresence has each slot that gains or loses the component from now on added to a set, even
// if that change is rolled back. A column reports to one set at most.
func (c *Column) ReportPresence(to *Bitset) { c.presenceChanges = to }

func (c *Column) zero(slot Slot) { c.value(slot).SetZero() }

func (c *Column) mark(page int, word uint64) {
	c.changed.addWord(page, word)
	if !c.marked {
		c.marked = true
		c.written = true
		c.table.marked = append(c.table.marked, c)
	}
}

// flush passes the columns' change marks on to their watches. Because of this step a write costs
// one mark however many watches there are, and a column that nobody wrote to costs nothing. While a
// savepoint is open, the marks are held back from the late watches.
func (t *Table) flush() {
	t.closeWindows()
	open := t.log.open > 0
	for _, c := range t.marked {
		for _, w := range c.watches {
			if !open || !w.late {
				w.fresh.AddAll(&c.changed)
				w.dirty = true
			}
		}
		if open {
			if c.heldBack.Empty() {
				t.holdingBack = append(t.holdingBack, c)
			}
			c.heldBack.AddAll(&c.changed)
		}
		c.changed.Clear()
		c.marked = false
		t.structureVersion++
	}
	t.marked = t.marked[:0]
}

// settleMarks is called when the outermost savepoint closes. If its changes were kept, the late
// watches get the marks that were held back.
func (t *Table) settleMarks(kept bool) {
	for _, c := range t.holdingBack {
		for _, w := range c.watches {
			if kept && w.late {
				w.fresh.AddAll(&c.heldBack)
				w.dirty = true
			}
		}
		c.heldBack.Clear()
	}
	t.holdingBack = t.holdingBack[:0]
}
