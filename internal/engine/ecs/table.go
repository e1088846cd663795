// Package ecs stores entities' components in columns, with stable ids, a stable order and a record of what changed.
package ecs

import (
	"errors"
	"sync/atomic"
)

// ErrHalted is the value of the panic with which a halted table stops the code that uses it.
var ErrHalted = errors.New("the world has been abandoned")

// ID names an entity for good: a table never gives one out twice. 0 is no entity.
type ID uint64

// Slot is where a living entity's components are, in every column.
type Slot uint32

// PageSize is the number of slots in a page of a column, and in a word of a bitset.
const PageSize = 64

// Resources are the components of one entity that cannot be looked up, joined or destroyed.
const (
	ResourceID   ID   = 1
	ResourceSlot Slot = 0
)

func (s Slot) page() int   { return int(s / PageSize) }
func (s Slot) bit() uint64 { return 1 << (s % PageSize) }

// Table holds the entities of one world. One goroutine owns it, reads included.
type Table struct {
	ids         []ID // by slot; 0 where free
	slots       map[ID]Slot
	next        ID
	hint        Slot   // the slot last looked up or visited by a join, which saves the next look-up
	halted      uint32 // Not 0 after Halt. It is the one field that another goroutine writes.
	free        Bitset
	doomed      Bitset // hidden already, freed by Sweep
	columns     []*Column
	marked      []*Column // those that have been written since the last flush
	shape       uint64    // counts flushes and the comings and goings of components, so that a join notices those inside it
	era         uint64    // counts calls of Expire
	visits      visits
	log         undoLog
	holding     []*Column // The columns whose oldValues a commit must clear.
	holdingBack []*Column // The columns that have marks in heldBack.

	doomedLately bool // An entity has been doomed since the last Conceal.
	concealed    []concealed

	// Mistake is told of a call by game code that could not be carried out.
	Mistake func(format string, args ...any)
	// KeyPanicked is told, while the stack still shows it, of a panic in the function that gives an index its keys.
	KeyPanicked func(id ID, cause any)
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{ids: []ID{ResourceSlot: ResourceID}, slots: map[ID]Slot{}, next: ResourceID + 1}
}

// Spawn makes an entity in the lowest free slot.
func (t *Table) Spawn() (ID, Slot) {
	id := t.next
	slot := t.Wake(id)
	t.next++
	return id, slot
}

// Wake gives the lowest free slot to an id that the table gave out before, and that has no slot now.
func (t *Table) Wake(id ID) Slot {
	slot := Slot(len(t.ids))
	for slot = range t.free.All() {
		break
	}
	t.record(change{kind: entityWoken, slot: slot})
	t.free.Remove(slot)
	t.ids = Grown(t.ids, int(slot))
	t.ids[slot], t.slots[id], t.hint = id, slot, slot
	return slot
}

// Resume makes next the next id, in a table that is being restored.
func (t *Table) Resume(next ID) { t.next = max(t.next, next) }

// Halt makes every later use of the table by game code panic with ErrHalted. Any goroutine may call it.
func (t *Table) Halt() { atomic.StoreUint32(&t.halted, 1) }

// Halted reports whether Halt has been called.
func (t *Table) Halted() bool { return atomic.LoadUint32(&t.halted) != 0 }

// StopIfHalted panics if Halt has been called.
func (t *Table) StopIfHalted() {
	if atomic.LoadUint32(&t.halted) != 0 {
		panic(ErrHalted)
	}
}

// Awake reports whether an id has a slot, doomed or not.
func (t *Table) Awake(id ID) bool {
	_, ok := t.locate(id)
	return ok
}

// Len counts the entities that have a slot.
func (t *Table) Len() int { return len(t.slots) }

// Slot finds a living entity.
func (t *Table) Slot(id ID) (Slot, bool) {
	t.StopIfHalted()
	slot, ok := t.locate(id)
	return slot, ok && !t.doomed.Has(slot)
}

// locate also finds a doomed entity.
func (t *Table) locate(id ID) (Slot, bool) {
	if t.ids[t.hint] == id && id > ResourceID {
		return t.hint, true
	}
	slot, ok := t.slots[id]
	return slot, ok
}

// near is locate for a component. For no entity it gives a slot that has none: the resources', or a free one.
func (t *Table) near(id ID) Slot {
	if atomic.LoadUint32(&t.halted) != 0 { // StopIfHalted is written out, so that sim's Get is still inlined.
		panic(ErrHalted)
	}
	if t.ids[t.hint] == id {
		return t.hint
	}
	return t.slots[id]
}

// ID returns the entity in a slot, or 0.
func (t *Table) ID(slot Slot) ID { return t.ids[slot] }

// IDs returns the entity in each slot. The caller only reads it.
func (t *Table) IDs() []ID { return t.ids }

// NextID returns the id that the next entity will get.
func (t *Table) NextID() ID { return t.next }

// ExpirePointers says that game code has returned, and so holds no pointer into a column any more.
func (t *Table) ExpirePointers() { t.era++ }

// Doom hides a living entity from everything but Column.Read and Column.Write, until Sweep frees it.
func (t *Table) Doom(slot Slot) {
	t.record(change{kind: entityDoomed, slot: slot})
	t.doomed.Add(slot)
	t.doomedLately = true
	for _, c := range t.columns {
		if c.present.Has(slot) {
			c.hide(slot)
			c.buried.Add(slot)
		}
	}
}

// revive is the reverse of Doom.
func (t *Table) revive(slot Slot) {
	t.doomed.Remove(slot)
	for _, c := range t.columns {
		if c.buried.Has(slot) {
			c.buried.Remove(slot)
			c.show(slot)
		}
	}
}

func (t *Table) release(slot Slot) {
	delete(t.slots, t.ids[slot])
	t.ids[slot] = 0
}

// Sweep frees the doomed entities.
func (t *Table) Sweep() {
	if t.doomed.Empty() {
		return
	}
	for _, c := range t.columns {
		for slot := range c.buried.All() {
			c.zero(slot)
		}
		c.buried.Clear()
	}
	for slot := range t.doomed.All() {
		t.release(slot)
	}
	t.free.AddAll(&t.doomed)
	t.doomed.Clear()
}
