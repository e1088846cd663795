package ecs

import (
	"reflect"
	"unsafe"
)

// Column holds one component for all of a table's entities. It is untyped; package sim is its typed face.
type Column struct {
	count   int // first, with present, so that an empty column is one line of the cache
	present Bitset
	table   *Table
	typ     reflect.Type
	size    uintptr
	pages   []page
	changed Bitset // since the last flush to watches
	marked  bool   // it is in its table's list of those with something in changed
	written bool   // since the table was last listed
	watches []*Watch
	buried  Bitset         // the doomed slots whose values are still to be zeroed
	blank   unsafe.Pointer // a zero value, never written

	heldBack  Bitset        // The marks of the open savepoints that have been flushed, but not to the late watches.
	number    uint16        // Its place among its table's columns.
	pointers  bool          // Its type holds a string or a list.
	holds     bool          // It is in its table's list of the columns that may have something in oldValues.
	oldValues reflect.Value // If its type holds pointers, a slice of the values that the undo log speaks of.
}

// page holds the values of PageSize slots in a row.
type page struct {
	values unsafe.Pointer // Nil, or a *[PageSize]T that never moves. A slot without the component holds zero.
	logged uint64         // The slots whose old values the latest savepoint has, if stamp is still the log's.
	stamp  uint64
}

// NewColumn adds a column of the given type.
func (t *Table) NewColumn(typ reflect.Type) *Column {
	c := &Column{table: t, typ: typ, size: typ.Size(), blank: reflect.New(typ).UnsafePointer()}
	c.number = uint16(len(t.columns))
	if holdsPointers(typ) {
		c.pointers = true
		c.oldValues = reflect.New(reflect.SliceOf(typ)).Elem()
	}
	t.columns = append(t.columns, c)
	return c
}

// Table returns the table that the column belongs to.
func (c *Column) Table() *Table { return c.table }

// Len counts the entities that have the component.
func (c *Column) Len() int { return c.count }

// Present is the set of slots that have the component. The caller only reads it.
func (c *Column) Present() *Bitset { return &c.present }

// Has reports whether a living entity has the component.
func (c *Column) Has(id ID) bool { return c.present.Has(c.table.near(id)) }

// Had reports whether a doomed entity had the component.
func (c *Column) Had(id ID) bool { return c.buried.Has(c.table.near(id)) }

// Read points to an entity's value, or to zero if it has none. The caller only reads through it.
func (c *Column) Read(id ID) unsafe.Pointer {
	slot := c.table.near(id) // written out below, so that sim's Get is inlined
	if int(slot/PageSize) < len(c.pages) {
		if values := c.pages[slot/PageSize].values; values != nil {
			return unsafe.Add(values, uintptr(slot%PageSize)*c.size)
		}
	}
	return c.blank
}

// Write points to an entity's value and marks it changed. For a doomed entity it points to a copy, and where there
// is no value it reports a mistake and points to a new zero.
func (c *Column) Write(id ID) unsafe.Pointer {
	slot := c.table.near(id)
	if !c.present.Has(slot) {
		return c.spare(id)
	}
	if p := &c.pages[slot.page()]; p.stamp != c.table.log.stamp || p.logged&slot.bit() == 0 {
		c.remember(slot.page(), slot.bit())
	}
	if page, l := slot.page(), c.changed.later; l != nil && page < len(l.words) && l.words[page] != 0 {
		l.words[page] |= slot.bit()
	} else {
		c.mark(page, slot.bit())
	}
	return c.At(slot)
}

func (c *Column) spare(id ID) unsafe.Pointer {
	if !c.Had(id) {
		c.table.Mistake("Mut was called for entity %d, which has no %v; check Has first, or use Set", id, c.typ)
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

// Page points to the values of a page in which some slot has the component. The caller only reads them.
func (c *Column) Page(page int) unsafe.Pointer { return c.pages[page].values }

// Edit is Page for a caller who may write to the slots in word, and will then Mark those that it has changed.
func (c *Column) Edit(page int, word uint64) unsafe.Pointer {
	c.remember(page, word)
	return c.pages[page].values
}

// Size is the bytes from one value of a page to the next.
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
		c.remember(slot.page(), slot.bit())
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

// Set is Put, with a value of the column's type.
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
		c.remember(slot.page(), slot.bit())
		c.table.record(change{kind: componentRemoved, column: c.number, slot: slot})
		c.hide(slot)
		c.zero(slot)
	}
}

func (c *Column) show(slot Slot) {
	c.present.Add(slot)
	c.mark(slot.page(), slot.bit())
	c.count++
	c.table.shape++
}

func (c *Column) hide(slot Slot) {
	c.present.Remove(slot)
	c.mark(slot.page(), slot.bit())
	c.count--
	c.table.shape++
}

func (c *Column) zero(slot Slot) { c.value(slot).SetZero() }

func (c *Column) mark(page int, word uint64) {
	c.changed.addWord(page, word)
	if !c.marked {
		c.marked, c.written, c.table.marked = true, true, append(c.table.marked, c)
	}
}

// flush hands the columns' marks to their watches, so that a write costs one mark however many there are, and a column
// that nobody wrote costs nothing. While a savepoint is open, the marks are held back from the late watches.
func (t *Table) flush() {
	open := t.log.open > 0
	for _, c := range t.marked {
		for _, w := range c.watches {
			if !open || !w.late {
				w.fresh.AddAll(&c.changed)
				w.stirred = true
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
		t.shape++
	}
	t.marked = t.marked[:0]
}

// settleMarks follows the last savepoint. It gives the late watches the marks that were held back, if they were kept.
func (t *Table) settleMarks(kept bool) {
	for _, c := range t.holdingBack {
		for _, w := range c.watches {
			if kept && w.late {
				w.fresh.AddAll(&c.heldBack)
				w.stirred = true
			}
		}
		c.heldBack.Clear()
	}
	t.holdingBack = t.holdingBack[:0]
}
