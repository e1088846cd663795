package ecs

import (
	"bytes"
	"fmt"
	"iter"
	"math/bits"
	"reflect"
	"unsafe"
)

// The limits of what can be undone at once. They stop code that changes things without end before
// it has used up the process's memory.
const (
	maxChanges   = 1 << 25
	maxCallbacks = 1 << 21
)

// maxIdleLog is the largest rollback after which the log keeps its memory for reuse.
const maxIdleLog = 1 << 16

// LimitError is the value of a panic that says that a world has grown too large, and not that the
// entity at hand is at fault.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Savepoint is a moment to which a table can go back.
type Savepoint struct {
	changes int
	next    ID
}

// undoLog lists what has changed since the oldest open savepoint, oldest first. A rollback undoes
// it from the end.
type undoLog struct {
	open int // The number of savepoints that are open. With none, nothing is logged.
	// This rises whenever a savepoint opens or closes, which makes every page.logged stale.
	stamp   uint64
	changes []change
	// The old values of the columns that hold no pointers. Other columns keep their own.
	values    []byte
	callbacks []func() // There is one callback for each change of the kind changedElsewhere.
}

// change is one entry of the log. It has no pointer, so the garbage collector does not read the
// log.
type change struct {
	kind   changeKind
	count  uint8 // The number of consecutive slots that were written, starting at slot.
	column uint16
	slot   Slot
}

type changeKind uint8

const (
	valuesWritten changeKind = iota
	componentAdded
	componentRemoved
	entityWoken
	entityDoomed
	changedElsewhere
)

// Begin opens a savepoint, which either Commit or Rollback closes. Savepoints nest. A pointer into
// a column must not be written through after one has opened or closed, and Sweep and Conceal are
// called with none open.
func (t *Table) Begin() Savepoint {
	if t.log.open == 0 {
		t.flush()
	}
	t.closeWindows()
	t.log.open++
	t.log.stamp++
	return Savepoint{changes: len(t.log.changes), next: t.next}
}

// Commit closes the latest savepoint and keeps its changes. An outer savepoint can still undo them.
func (t *Table) Commit() {
	t.closeWindows()
	log := &t.log
	log.open--
	log.stamp++
	if log.open > 0 {
		return
	}
	t.settleMarks(true)
	for _, c := range t.withOldValues {
		c.oldValues.Clear()
		c.oldValues.SetLen(0)
		c.hasOldValues = false
	}
	clear(log.callbacks)
	t.withOldValues = t.withOldValues[:0]
	log.changes = log.changes[:0]
	log.values = log.values[:0]
	log.callbacks = log.callbacks[:0]
}

// Rollback closes the latest savepoint and undoes its changes, in time proportional to their
// number. What it changes back is marked as changed, so every watch that saw the change catches up
// by itself.
func (t *Table) Rollback(to Savepoint) {
	t.closeWindows()
	log := &t.log
	open, large := log.open, t.Changes(to) > maxIdleLog
	log.open = 0 // Undoing is not itself logged.
	for i := len(log.changes) - 1; i >= to.changes; i-- {
		t.undo(log.changes[i])
	}
	log.changes = log.changes[:to.changes]
	t.next = to.next
	log.open = open
	if open == 1 {
		t.flush()
		t.settleMarks(false)
	}
	log.open--
	log.stamp++
	if log.open == 0 && large {
		*log = undoLog{stamp: log.stamp}
	}
}

// Logging reports whether a savepoint is open.
func (t *Table) Logging() bool { return t.log.open > 0 }

// Stamp changes whenever a savepoint opens or closes, so that a caller can log something once
// between two such moments.
func (t *Table) Stamp() uint64 { return t.log.stamp }

// Changes counts what has been logged since a savepoint, which is a measure of the work done.
func (t *Table) Changes(since Savepoint) int { return len(t.log.changes) - since.changes }

// OnRollback logs a change to something that is not in the table. It is called before the change is
// made, and a rollback calls undo in its turn.
func (t *Table) OnRollback(undo func()) {
	if t.log.open == 0 {
		return
	}
	if len(t.log.callbacks) == maxCallbacks {
		panic(tooManyChanges(maxCallbacks))
	}
	t.record(change{kind: changedElsewhere})
	t.log.callbacks = append(t.log.callbacks, undo)
}

func tooManyChanges(limit int) LimitError {
	return LimitError(fmt.Sprintf("one system or handler made more than %d changes; "+
		"does it loop without end?", limit))
}

// record adds a change to the log. It is called before the change is made, so that its panic leaves
// the table consistent.
func (t *Table) record(c change) {
	if t.log.open == 0 {
		return
	}
	if len(t.log.changes) == maxChanges {
		panic(tooManyChanges(maxChanges))
	}
	t.log.changes = append(t.log.changes, c)
}

func (t *Table) undo(c change) {
	switch c.kind {
	case valuesWritten:
		t.columns[c.column].restore(c.slot, int(c.count))
	case componentAdded:
		t.columns[c.column].hide(c.slot)
		t.columns[c.column].zero(c.slot)
	case componentRemoved:
		t.columns[c.column].show(c.slot)
	case entityWoken:
		t.release(c.slot)
		t.free.Add(c.slot)
	case entityDoomed:
		t.revive(c.slot)
	case changedElsewhere:
		last := len(t.log.callbacks) - 1
		undo := t.log.callbacks[last]
		t.log.callbacks[last] = nil
		t.log.callbacks = t.log.callbacks[:last]
		undo()
	}
}

// logBeforeWrite logs the values of some slots of a page before they are written, unless this
// savepoint has them already.
func (c *Column) logBeforeWrite(page int, word uint64) {
	log, p := &c.table.log, &c.pages[page]
	if log.open == 0 {
		return
	}
	if p.stamp != log.stamp {
		p.stamp = log.stamp
		p.logged = 0
	}
	word &^= p.logged
	if word == 0 {
		return
	}
	if !c.logsPages() {
		for slot := range Slots(page, word) {
			c.logValues(slot, 1)
		}
		p.logged |= word
		return
	}
	if p.logged != 0 {
		// A second write to a page is a sign of a loop, for which one copy of the whole page is
		// cheaper.
		word |= c.present.Word(page)
	}
	first := bits.TrailingZeros64(word)
	end := bits.Len64(word)
	c.logValues(Slot(page*PageSize+first), end-first)
	p.logged |= word
}

// logsPages reports whether the column's values are plain and small enough to be logged a page at a
// time.
func (c *Column) logsPages() bool { return !c.hasPointers && c.size <= smallValue }

// logValues logs the values of consecutive slots. count must be 1 if the column's type holds
// pointers.
func (c *Column) logValues(first Slot, count int) {
	t := c.table
	t.record(change{kind: valuesWritten, count: uint8(count), column: c.number, slot: first})
	if !c.hasPointers {
		t.log.values = append(t.log.values, c.bytes(first, count)...)
		return
	}
	if !c.hasOldValues {
		c.hasOldValues = true
		t.withOldValues = append(t.withOldValues, c)
	}
	end := c.oldValues.Len()
	c.oldValues.Grow(1)
	c.oldValues.SetLen(end + 1)
	c.oldValues.Index(end).Set(c.value(first))
}

// restore is the reverse of logValues.
func (c *Column) restore(first Slot, count int) {
	if c.hasPointers {
		last := c.oldValues.Len() - 1
		c.value(first).Set(c.oldValues.Index(last))
		c.oldValues.Index(last).SetZero()
		c.oldValues.SetLen(last)
		c.mark(first.page(), first.bit())
		return
	}
	log, size := &c.table.log, int(c.size)
	start := len(log.values) - count*size
	for i := range count {
		slot := first + Slot(i)
		old := log.values[start+i*size:][:size]
		if now := c.bytes(slot, 1); !bytes.Equal(now, old) {
			copy(now, old)
			c.mark(slot.page(), slot.bit())
		}
	}
	log.values = log.values[:start]
}

// Written yields the slots in which a column that holds no pointers has been given another value
// since a savepoint. It may yield a slot twice, or one that has lost the component since.
func (c *Column) Written(since Savepoint) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		t, size := c.table, int(c.size)
		end := len(t.log.values)
		for i := len(t.log.changes) - 1; i >= since.changes; i-- {
			entry := t.log.changes[i]
			if entry.kind == valuesWritten && !t.columns[entry.column].hasPointers {
				end -= int(entry.count) * int(t.columns[entry.column].size)
			}
			if entry.column != c.number {
				continue
			}
			if entry.kind == componentAdded && !yield(entry.slot) {
				return
			}
			for k := range int(entry.count) {
				slot := entry.slot + Slot(k)
				old := t.log.values[end+k*size:][:size]
				if !bytes.Equal(c.bytes(slot, 1), old) && !yield(slot) {
					return
				}
			}
		}
	}
}

func (c *Column) bytes(first Slot, count int) []byte {
	return unsafe.Slice((*byte)(c.At(first)), count*int(c.size))
}

// holdsPointers reports whether values of a type must be copied in a way that the garbage collector
// sees.
func holdsPointers(typ reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Array:
		return holdsPointers(typ.Elem())
	case reflect.Struct:
		for field := range typ.Fields() {
			if holdsPointers(field.Type) {
				return true
			}
		}
		return false
	}
	return typ.Kind() > reflect.Complex128
}
