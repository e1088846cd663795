package ecs

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"unsafe"
)

// A column logs small values by the page, large ones singly, and those with pointers in a slice of its own.
var undoTypes = [...]reflect.Type{reflect.TypeFor[int32](), reflect.TypeFor[[8]int](), reflect.TypeFor[string]()}

// put and get stand a number for a value of any of undoTypes, and 0 for its zero.
func put(column int, p unsafe.Pointer, n int) {
	switch column {
	case 0:
		*(*int32)(p) = int32(n)
	case 1:
		*(*[8]int)(p) = [8]int{7: n}
	default:
		*(*string)(p) = strconv.Itoa(n)
	}
}

func get(column int, p unsafe.Pointer) int {
	switch column {
	case 0:
		return int(*(*int32)(p))
	case 1:
		return (*[8]int)(p)[7]
	}
	n, _ := strconv.Atoi(*(*string)(p))
	return n
}

// modelSlot is what a slot should hold. A value of 0 is a component that is not there.
type modelSlot struct {
	id     ID
	doomed bool
	values [len(undoTypes)]int
}

func (s modelSlot) alive() bool { return s.id != 0 && !s.doomed }

// model is a table that goes back by keeping copies of itself.
type model struct {
	slots   [3 * PageSize]modelSlot
	next    ID
	outside int // Something that is not in the table.
}

type openSavepoint struct {
	Savepoint
	model model
}

// undoRig does the same to a table and its model.
type undoRig struct {
	*rand.Rand
	t       *testing.T
	table   *Table
	columns []*Column
	outside int
	model   model
	open    []openSavepoint

	watches []*Watch
	mirrors []map[Slot]int // What each column's watch has been told.
}

func newUndoRig(t *testing.T, seed uint64) *undoRig {
	r := &undoRig{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, table: NewTable(), model: model{next: ResourceID + 1}}
	for _, typ := range undoTypes {
		column := r.table.NewColumn(typ)
		r.columns = append(r.columns, column)
		r.watches = append(r.watches, NewWatch(column))
		r.mirrors = append(r.mirrors, map[Slot]int{})
	}
	return r
}

func TestRollbackGoesBackToEachOfNestedSavepoints(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newUndoRig(t, seed)
			for range PageSize + 10 {
				r.spawn()
			}
			for range 300 {
				r.nest()
				for range r.IntN(12) {
					r.change()
				}
				r.check()
			}
			for len(r.open) > 0 {
				r.commit()
			}
			r.checkLogIsEmpty()
		})
	}
}

// nest opens or closes a savepoint.
func (r *undoRig) nest() {
	switch depth := len(r.open); {
	case depth == 0:
		r.checkLogIsEmpty()
		r.sweep()
		fallthrough
	case r.IntN(5) >= depth+2:
		r.open = append(r.open, openSavepoint{r.table.Begin(), r.model})
	case r.IntN(2) == 0:
		r.commit()
	default:
		latest := r.open[depth-1]
		r.open = r.open[:depth-1]
		r.table.Rollback(latest.Savepoint)
		r.model = latest.model
		r.check()
	}
}

func (r *undoRig) commit() {
	r.table.Commit()
	r.open = r.open[:len(r.open)-1]
}

func (r *undoRig) sweep() {
	r.table.Sweep()
	for slot, s := range r.model.slots {
		if s.doomed {
			r.model.slots[slot] = modelSlot{}
		}
	}
}

func (r *undoRig) spawn() {
	free := 1 + slices.IndexFunc(r.model.slots[1:], func(s modelSlot) bool { return s.id == 0 })
	if free == 0 {
		return
	}
	if id, slot := r.table.Spawn(); id != r.model.next || int(slot) != free {
		r.t.Fatalf("entity %d was spawned in slot %d, want %d in %d", id, slot, r.model.next, free)
	}
	r.model.slots[free].id = r.model.next
	r.model.next++
}

func (r *undoRig) change() {
	i, n := r.IntN(len(r.columns)), 1+r.IntN(3) // With so few values, a write often brings an old one back.
	slot := Slot(r.IntN(len(r.model.slots)))
	if r.IntN(2) == 0 { // A few slots on either side of a page's edge get several changes in one savepoint.
		slot = Slot(PageSize - 3 + r.IntN(6))
	}
	column, s := r.columns[i], &r.model.slots[slot]
	switch choice := r.IntN(12); {
	case choice == 0:
		r.spawn()
	case choice == 1:
		old := r.outside
		r.table.OnRollback(func() { r.outside = old })
		r.outside += n
		r.model.outside += n
	case choice == 2:
		r.editPage(i, slot.page(), n)
	case !s.alive():
	case choice == 3:
		r.table.Doom(slot)
		s.doomed = true
	case choice < 6:
		column.Remove(slot)
		s.values[i] = 0
	case choice < 9 && s.values[i] != 0:
		put(i, column.Write(s.id), n)
		s.values[i] = n
	default:
		put(i, column.Put(slot), n)
		s.values[i] = n
	}
}

func (r *undoRig) editPage(i, page, n int) {
	column := r.columns[i]
	word := column.Present().Word(page) & r.Uint64()
	if word == 0 {
		return
	}
	column.Edit(page, word)
	for slot := range Slots(page, word) {
		put(i, column.At(slot), n)
		r.model.slots[slot].values[i] = n
	}
	column.Mark(page, word)
}

func (r *undoRig) check() {
	r.t.Helper()
	if r.table.NextID() != r.model.next || r.outside != r.model.outside || r.table.Logging() != (len(r.open) > 0) {
		r.t.Fatalf("the next id is %d, the outside %d and logging %v; want %d, %d and %d open savepoints",
			r.table.NextID(), r.outside, r.table.Logging(), r.model.next, r.model.outside, len(r.open))
	}
	awake := 0
	for slot, want := range r.model.slots {
		if want.id == 0 {
			continue
		}
		awake++
		if got, alive := r.table.Slot(want.id); int(got) != slot || alive != want.alive() {
			r.t.Fatalf("entity %d is in slot %d and alive is %v; want slot %d with %+v", want.id, got, alive, slot, want)
		}
	}
	if r.table.Len() != awake {
		r.t.Fatalf("the table has %d entities, want %d", r.table.Len(), awake)
	}
	for i := range r.columns {
		r.checkColumn(i)
	}
	r.checkWritten()
}

func (r *undoRig) checkColumn(i int) {
	r.t.Helper()
	column, present := r.columns[i], map[Slot]int{}
	for slot, want := range r.model.slots {
		got := 0 // A free slot must hold zero too, for its next entity.
		if page := slot / PageSize; page < len(column.pages) && column.Page(page) != nil {
			got = get(i, column.At(Slot(slot)))
		}
		has := want.values[i] != 0
		flagsAgree := column.present.Has(Slot(slot)) == (has && !want.doomed) && column.doomed.Has(Slot(slot)) == (has && want.doomed)
		if got != want.values[i] || !flagsAgree {
			r.t.Fatalf("column %d has %d in slot %d, and its flags agree: %v; want %+v", i, got, slot, flagsAgree, want)
		}
		if has && !want.doomed {
			present[Slot(slot)] = got
		}
	}
	mirror := r.mirrors[i]
	for slot := range r.watches[i].Settle().All() {
		delete(mirror, slot)
		if column.present.Has(slot) {
			mirror[slot] = get(i, column.At(slot))
		}
	}
	if !maps.Equal(mirror, present) || column.Len() != len(present) {
		r.t.Fatalf("column %d counts %d values, and its watch knows of\n%v, want\n%v", i, column.Len(), mirror, present)
	}
}

func (r *undoRig) checkWritten() {
	r.t.Helper()
	for _, since := range r.open {
		for i, column := range r.columns[:2] {
			written := slices.Collect(column.Written(since.Savepoint))
			for slot, now := range r.model.slots {
				changed := now.values[i] != 0 && now.values[i] != since.model.slots[slot].values[i]
				if changed && !slices.Contains(written, Slot(slot)) {
					r.t.Fatalf("slot %d of column %d has another value, and is not among the written: %v", slot, i, written)
				}
			}
		}
	}
}

// checkLogIsEmpty makes sure that nothing is kept alive, or grows, once the last savepoint has closed.
func (r *undoRig) checkLogIsEmpty() {
	r.t.Helper()
	log := &r.table.log
	if left := len(log.changes) + len(log.values) + len(log.callbacks) + r.columns[2].oldValues.Len(); left != 0 {
		r.t.Fatalf("with no savepoint open, the log holds %d things", left)
	}
}

func TestLargeRollbackFreesItsLogAndStillUndoesTheNext(t *testing.T) {
	table := NewTable()
	column := table.NewColumn(undoTypes[0])
	id, slot := table.Spawn()
	put(0, column.Put(slot), 1)

	for _, spawns := range []int{maxIdleLog + 1, 1} {
		start := table.Begin()
		put(0, column.Write(id), 2)
		for range spawns {
			table.Spawn()
		}
		table.Rollback(start)

		if got := get(0, column.Read(id)); got != 1 || table.Len() != 1 {
			t.Errorf("after %d spawns were undone, the value is %d among %d entities; want 1 and 1", spawns, got, table.Len())
		}
		if room := cap(table.log.changes); room > maxIdleLog {
			t.Errorf("the log keeps room for %d changes", room)
		}
	}
}
