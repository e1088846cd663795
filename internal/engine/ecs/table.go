// Package ecs stores entities' components in columns, with stable ids, a stable order, change
// tracking and undo.
//
// An entity that has a slot is awake. One that has been destroyed is doomed until the end of the
// tick: it is hidden, but its last values can still be read. Sweep then frees its slot.
package ecs

import (
	"errors"
	"math"
	"sync/atomic"
)

// ErrHalted is the value of the panic with which a halted table stops the code that uses it.
var ErrHalted = errors.New("the world has been abandoned")

// ID identifies an entity. A table never gives one out twice, and 0 is no entity.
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
	// This has every bit set after Halt. It is the only field that another goroutine writes. It
	// comes first, since a 32-bit processor needs it aligned.
	halted uint64

	ids   []ID // The entity in each slot, or 0 if the slot is free.
	slots map[ID]Slot
	next  ID
	// The slot that was last woken or visited by a join, and its entity. Checking it first saves a
	// map look-up.
	hint    Slot
	hintID  ID
	free    Bitset
	doomed  Bitset // The slots of destroyed entities, which Sweep will free.
	columns []*Column
	marked  []*Column // The columns that have been written to since the last flush.
	windows []*Column // The columns whose windows are open.
	// This counts flushes and added or removed components, so that a running join notices them.
	structureVersion  uint64
	pointerGeneration uint64 // This counts the calls of ExpirePointers.
	visits            visits
	log               undoLog
	withOldValues     []*Column // The columns whose oldValues a commit must clear.
	holdingBack       []*Column // The columns that have marks in heldBack.

	doomedSinceConceal bool // An entity has been doomed since the last Conceal.
	concealed          []concealed

	// Mistake is told of a call by game code that could not be carried out.
	Mistake func(format string, args ...any)
	// KeyPanicked is told of a panic in an index's key function, while the stack still shows it.
	KeyPanicked func(id ID, cause any)
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{
		ids:    []ID{ResourceSlot: ResourceID},
		slots:  map[ID]Slot{},
		next:   ResourceID + 1,
		hintID: ResourceID,
	}
}

// Spawn makes an entity in the lowest free slot.
func (t *Table) Spawn() (ID, Slot) {
	id := t.next
	slot := t.Wake(id)
	t.next++
	return id, slot
}

// Wake gives the lowest free slot to an id that the table gave out before, and that has no slot
// now.
func (t *Table) Wake(id ID) Slot {
	slot := Slot(len(t.ids))
	for slot = range t.free.All() {
		break
	}
	t.record(change{kind: entityWoken, slot: slot})
	t.free.Remove(slot)
	t.ids = Grown(t.ids, int(slot))
	t.ids[slot] = id
	t.slots[id] = slot
	t.hint, t.hintID = slot, id
	return slot
}

// Restore fills an empty table with the given entity in each slot. A slot with 0 is free. The table
// keeps the slice.
func (t *Table) Restore(ids []ID) {
	t.ids = ids
	t.slots = make(map[ID]Slot, len(ids))
	for slot, id := range ids {
		if id == 0 {
			t.free.Add(Slot(slot))
		} else if id != ResourceID {
			t.slots[id] = Slot(slot)
		}
	}
}

// Resume raises the next id to next, in a table that is being restored.
func (t *Table) Resume(next ID) { t.next = max(t.next, next) }

// Halt makes every later use of the table by game code panic with ErrHalted. Any goroutine may call
// it.
func (t *Table) Halt() { atomic.StoreUint64(&t.halted, math.MaxUint64) }

// Halted reports whether Halt has been called.
func (t *Table) Halted() bool { return atomic.LoadUint64(&t.halted) != 0 }

// StopIfHalted panics if Halt has been called.
func (t *Table) StopIfHalted() {
	if atomic.LoadUint64(&t.halted) != 0 {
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

// locate is like Slot, but also finds a doomed entity.
func (t *Table) locate(id ID) (Slot, bool) {
	if t.hintID == id && id > ResourceID {
		return t.hint, true
	}
	slot, ok := t.slots[id]
	return slot, ok
}

// componentSlot returns the slot in which to look for an entity's components. For an entity that
// does not exist, it returns the slot of the resources, which has no components.
func (t *Table) componentSlot(id ID) Slot {
	// This repeats StopIfHalted by hand, to keep sim's Get small enough to be inlined.
	if atomic.LoadUint64(&t.halted) != 0 {
		panic(ErrHalted)
	}
	if t.hintID == id {
		return t.hint
	}
	return t.slots[id]
}

// ID returns the entity in a slot, or 0.
func (t *Table) ID(slot Slot) ID { return t.ids[slot] }

// IDs returns the entity in each slot. The caller must not change the slice.
func (t *Table) IDs() []ID { return t.ids }

// NextID returns the id that the next entity will get.
func (t *Table) NextID() ID { return t.next }

// ExpirePointers says that game code has returned, and so no longer holds any pointer into a
// column.
func (t *Table) ExpirePointers() { t.pointerGeneration++ }

// Doom hides a living entity from everything but Column.Read and Column.Write, until Sweep frees
// it.
func (t *Table) Doom(slot Slot) {
	t.record(change{kind: entityDoomed, slot: slot})
	t.doomed.Add(slot)
	t.doomedSinceConceal = true
	for _, c := range t.columns {
		if c.present.Has(slot) {
			c.hide(slot)
			c.doomed.Add(slot)
		}
	}
}

// revive is the reverse of Doom.
func (t *Table) revive(slot Slot) {
	t.doomed.Remove(slot)
	for _, c := range t.columns {
		if c.doomed.Has(slot) {
			c.doomed.Remove(slot)
			c.show(slot)
		}
	}
}

func (t *Table) release(slot Slot) {
	delete(t.slots, t.ids[slot])
	t.ids[slot] = 0
	t.hint, t.hintID = ResourceSlot, ResourceID
}

// Sweep frees the doomed entities.
func (t *Table) Sweep() {
	if t.doomed.Empty() {
		return
	}
	for _, c := range t.columns {
		for slot := range c.doomed.All() {
			c.zero(slot)
		}
		c.doomed.Clear()
	}
	for slot := range t.doomed.All() {
		t.release(slot)
	}
	t.free.AddAll(&t.doomed)
	t.doomed.Clear()
}
