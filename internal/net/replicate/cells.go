package replicate

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// snapshot is a cell's records at some frame. It is immutable, so a viewer's baseline is a few pointers, and two
// viewers that hold the same pointer hold the same thing. An empty cell's snapshot is nil.
type snapshot struct {
	cell    *cell
	records wire.Records
}

// smallSnapshot is how most are allocated: with their records, in two lines of the cache.
type smallSnapshot struct {
	snapshot
	storage [3]tick.Record
}

// newSnapshot makes an empty one with room for about that many records.
func newSnapshot(c *cell, capacity int) *snapshot {
	if capacity > len(smallSnapshot{}.storage) {
		return &snapshot{c, make(wire.Records, 0, capacity)}
	}
	s := &smallSnapshot{}
	s.snapshot = snapshot{c, s.storage[:0]}
	return &s.snapshot
}

func (s *snapshot) list() wire.Records {
	if s == nil {
		return nil
	}
	return s.records
}

type cell struct {
	key     tick.Cell
	number  uint32 // of its head
	viewers int32
	pending []tick.Record // oldest first, and without parts to take one out; none between frames while it has viewers
	touched bool          // it is in cells.touched
}

// cellHead is all that a viewer needs of a cell in most frames. Heads lie side by side, so they stay in the cache.
type cellHead struct {
	newest *snapshot // without pending
	chunk  int32     // the cell's newest in chunks.coded, if frame is the present one
	frame  uint32
}

// emptyCell is the number of a cell that is always empty.
const emptyCell = 0

// cellTable is the newest frame: every cell that has a record or a viewer.
type cellTable struct {
	heads    []cellHead // by number
	byNumber []*cell    // nil where free
	free     []uint32

	// By key. Nearly every change is to one of the first two sorts, which are quicker to find.
	global  *cell
	sectors map[tick.Sector]*cell
	others  map[tick.Cell]*cell

	found, touched []*cell
}

func newCellTable() cellTable {
	cs := cellTable{heads: []cellHead{emptyCell: {}}, byNumber: []*cell{emptyCell: {}}, sectors: map[tick.Sector]*cell{}, others: map[tick.Cell]*cell{}}
	cs.global = cs.add(tick.Cell{})
	return cs
}

func (cs *cellTable) get(key tick.Cell) (c *cell) {
	switch {
	case key.Group != "" || key.Owner != 0:
		c = cs.others[key]
		if c == nil {
			c = cs.add(key)
			cs.others[key] = c
		}
	case key.Placed:
		c = cs.sectors[key.Sector]
		if c == nil {
			c = cs.add(key)
			cs.sectors[key.Sector] = c
		}
	default:
		c = cs.global
	}
	return c
}

func (cs *cellTable) add(key tick.Cell) *cell {
	c := &cell{key: key, number: uint32(len(cs.heads))}
	if last := len(cs.free) - 1; last >= 0 {
		c.number, cs.free = cs.free[last], cs.free[:last]
	} else {
		cs.heads, cs.byNumber = append(cs.heads, cellHead{}), append(cs.byNumber, nil)
	}
	cs.heads[c.number], cs.byNumber[c.number] = cellHead{}, c
	return c
}

func (cs *cellTable) dropIfUnused(c *cell) {
	if c.viewers > 0 || cs.heads[c.number].newest != nil || c == cs.global {
		return
	}
	cs.free, cs.byNumber[c.number] = append(cs.free, c.number), nil
	if c.key.Group != "" || c.key.Owner != 0 {
		delete(cs.others, c.key)
	} else {
		delete(cs.sectors, c.key.Sector)
	}
}

// apply goes over the changes in passes, each of which asks for the memory that the next will need.
func (cs *cellTable) apply(changes []tick.Change) {
	for i := range changes {
		c := cs.get(changes[i].Cell)
		cs.found = append(cs.found, c)
		prefetch.Fetch(c)
	}
	for i, c := range cs.found {
		change := &changes[i]
		c.pending = append(c.pending, tick.Record{ID: change.ID, Parts: tick.Parts(change.Parts), Origin: change.Origin})
		if !c.touched {
			c.touched, cs.touched = true, append(cs.touched, c)
			prefetch.FetchAs[smallSnapshot](cs.heads[c.number].newest)
		}
	}
	for _, c := range cs.touched {
		prefetch.FetchSlice(cs.heads[c.number].newest.list())
	}
	for _, c := range cs.touched {
		// A large cell that nobody sees is not copied for every small change.
		c.touched = false
		if c.viewers > 0 || len(c.pending) > len(cs.heads[c.number].newest.list())/4 {
			cs.merge(c)
			cs.dropIfUnused(c)
		}
	}
	clear(cs.found)
	clear(cs.touched)
	cs.found, cs.touched = cs.found[:0], cs.touched[:0]
}

func (cs *cellTable) watch(key tick.Cell) (number uint32) {
	c := cs.get(key)
	c.viewers++
	cs.merge(c)
	prefetch.FetchAs[smallSnapshot](cs.heads[c.number].newest)
	return c.number
}

func (cs *cellTable) unwatch(number uint32) {
	if c := cs.byNumber[number]; number != emptyCell {
		c.viewers--
		cs.dropIfUnused(c)
	}
}

// merge makes a new snapshot with the pending records.
func (cs *cellTable) merge(c *cell) {
	if len(c.pending) == 0 {
		return
	}
	slices.SortStableFunc(c.pending, func(a, b tick.Record) int { return cmp.Compare(a.ID, b.ID) })
	h := &cs.heads[c.number]
	old := h.newest.list()
	next := newSnapshot(c, len(old)+c.growth(old))
	records := next.records
	for i, record := range c.pending {
		if i+1 < len(c.pending) && c.pending[i+1].ID == record.ID {
			continue
		}
		at, found := old.Find(record.ID)
		records, old = append(records, old[:at]...), old[at:]
		if found {
			prefetch.FetchString(string(old[0].Parts)) // it is about to be coded against
			old = old[1:]
		}
		if record.Parts != "" {
			records = append(records, record)
		}
	}
	clear(c.pending)
	c.pending, h.newest = c.pending[:0], nil
	next.records = append(records, old...)
	if len(next.records) > 0 {
		h.newest = next
	}
}

// growth is the most records that the pending ones add to old.
func (c *cell) growth(old wire.Records) (count int) {
	for _, record := range c.pending {
		if _, found := old.Find(record.ID); !found && record.Parts != "" {
			count++
		}
	}
	return count
}
