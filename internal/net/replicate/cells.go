package replicate

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// snapshot is a cell's records at one frame. It is immutable, so a viewer's baseline is only a list
// of pointers, and equal pointers mean equal contents. The snapshot of an empty cell is nil.
type snapshot struct {
	cell    *cell
	records wire.Records
}

// smallSnapshot puts a snapshot and its records in one allocation of two cache lines. Most
// snapshots are this small.
type smallSnapshot struct {
	snapshot
	storage [3]tick.Record
}

// newSnapshot returns the snapshot of old with some changes, which are as Records.With wants them.
func newSnapshot(c *cell, old wire.Records, changes []tick.Record) *snapshot {
	var s *snapshot
	var room []tick.Record
	if old.Len() > len(smallSnapshot{}.storage) {
		s = &snapshot{}
	} else {
		small := &smallSnapshot{}
		s = &small.snapshot
		room = small.storage[:]
	}
	*s = snapshot{c, old.With(changes, room)}
	if s.records.Len() == 0 {
		return nil
	}
	return s
}

func (s *snapshot) list() wire.Records {
	if s == nil {
		return wire.Records{}
	}
	return s.records
}

// cell is a set of records that the same players can see, such as those of one sector.
type cell struct {
	key tick.Cell
	// number is the cell's index in cellTable.heads and cellTable.byNumber.
	number  uint32
	viewers int32
	// pending holds the changes that are not yet in a snapshot, oldest first. A record without
	// parts is a removal. If the cell has viewers, it is empty between frames.
	pending []tick.Record
	// touched says that the cell is in a changeBatch's touched.
	touched bool
}

// cellHead is all that a viewer needs of a cell in most frames. The heads are stored side by side,
// so that they stay in the processor's cache.
type cellHead struct {
	newest *snapshot // The cell's records, without its pending changes.
}

// emptyCell is the number of a cell that is always empty. Unused slots point to it.
const emptyCell = 0

// cellTable holds the newest frame: every cell that has a record or a viewer.
type cellTable struct {
	heads    []cellHead // Indexed by cell number.
	byNumber []*cell    // An entry is nil if its number is free.
	free     []uint32   // Numbers that can be reused.

	// These three find a cell by its key. Nearly every change is to the global cell or to a public
	// sector, so those have faster look-ups.
	global  *cell
	sectors map[tick.Sector]*cell
	others  map[tick.Cell]*cell

	batch changeBatch // Scratch space for apply.
}

func newCellTable() cellTable {
	cs := cellTable{
		heads:    []cellHead{emptyCell: {}},
		byNumber: []*cell{emptyCell: {}},
		sectors:  map[tick.Sector]*cell{},
		others:   map[tick.Cell]*cell{},
	}
	cs.global = cs.add(tick.Cell{})
	return cs
}

// find returns the cell with a key, or nil.
func (cs *cellTable) find(key *tick.Cell) *cell {
	switch {
	case key.Group != "" || key.Owner != 0:
		return cs.others[*key]
	case key.Placed:
		return cs.sectors[key.Sector]
	}
	return cs.global
}

// get returns the cell with a key, and creates it if necessary.
func (cs *cellTable) get(key *tick.Cell) *cell {
	c := cs.find(key)
	if c != nil {
		return c
	}
	c = cs.add(*key)
	if key.Group != "" || key.Owner != 0 {
		cs.others[*key] = c
	} else {
		cs.sectors[key.Sector] = c
	}
	return c
}

func (cs *cellTable) add(key tick.Cell) *cell {
	c := &cell{key: key, number: uint32(len(cs.heads))}
	if last := len(cs.free) - 1; last >= 0 {
		c.number = cs.free[last]
		cs.free = cs.free[:last]
	} else {
		cs.heads = append(cs.heads, cellHead{})
		cs.byNumber = append(cs.byNumber, nil)
	}
	cs.heads[c.number] = cellHead{}
	cs.byNumber[c.number] = c
	return c
}

func (cs *cellTable) unused(c *cell) bool {
	return c.viewers == 0 && cs.heads[c.number].newest == nil && c != cs.global
}

func (cs *cellTable) dropIfUnused(c *cell) {
	if !cs.unused(c) {
		return
	}
	cs.free = append(cs.free, c.number)
	cs.byNumber[c.number] = nil
	if c.key.Group != "" || c.key.Owner != 0 {
		delete(cs.others, c.key)
	} else {
		delete(cs.sectors, c.key.Sector)
	}
}

// watch adds a viewer to a cell, brings the cell's snapshot up to date, and returns its number.
func (cs *cellTable) watch(key tick.Cell) (number uint32) {
	c := cs.get(&key)
	c.viewers++
	cs.merge(c)
	prefetch.FetchAs[smallSnapshot](cs.heads[c.number].newest)
	return c.number
}

func (cs *cellTable) unwatch(number uint32) {
	if number != emptyCell {
		c := cs.byNumber[number]
		c.viewers--
		cs.dropIfUnused(c)
	}
}

// merge replaces a cell's snapshot with one that includes its pending changes.
func (cs *cellTable) merge(c *cell) {
	if len(c.pending) == 0 {
		return
	}
	slices.SortStableFunc(c.pending, func(a, b tick.Record) int { return cmp.Compare(a.ID, b.ID) })
	changes := c.pending[:0]
	for i, record := range c.pending {
		// Only the last change to each entity counts.
		if i+1 == len(c.pending) || c.pending[i+1].ID != record.ID {
			changes = append(changes, record)
		}
	}
	h := &cs.heads[c.number]
	h.newest = newSnapshot(c, h.newest.list(), changes)
	clear(c.pending)
	c.pending = c.pending[:0]
}
