package replicate

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// snapshot is a cell's records at some frame. It is immutable, so a viewer's baseline is a few pointers, and two
// viewers that hold the same pointer hold the same thing. An empty cell's snapshot is nil.
type snapshot struct {
	cell    *cell
	records wire.Cell
}

func (s *snapshot) list() wire.Cell {
	if s == nil {
		return nil
	}
	return s.records
}

type cell struct {
	newest  *snapshot // without pending
	cache   cacheHead
	viewers int
	pending []edit // oldest first; none between frames while the cell has viewers
	touched bool   // it is in cells.touched
	key     tick.Cell
}

type edit struct {
	id     uint64
	record *tick.Record
}

// cells is the newest frame: every cell that has a record or a viewer.
type cells struct {
	byKey   map[tick.Cell]*cell
	touched []*cell
}

func (cs *cells) get(key tick.Cell) *cell {
	c := cs.byKey[key]
	if c == nil {
		c = &cell{key: key}
		cs.byKey[key] = c
	}
	return c
}

func (cs *cells) apply(changes []tick.Change) {
	for _, change := range changes {
		c := cs.get(change.Cell)
		if change.Record != nil {
			change.Record = change.Record.Clone()
		}
		c.pending = append(c.pending, edit{change.ID, change.Record})
		if !c.touched {
			c.touched = true
			cs.touched = append(cs.touched, c)
		}
	}
	for _, c := range cs.touched {
		// A large cell that nobody sees is not copied for every small change.
		if c.touched = false; c.viewers > 0 || len(c.pending) > len(c.newest.list())/4 {
			c.merge()
			cs.dropIfUnused(c)
		}
	}
	clear(cs.touched)
	cs.touched = cs.touched[:0]
}

func (cs *cells) watch(key tick.Cell) *cell {
	c := cs.get(key)
	c.viewers++
	c.merge()
	return c
}

func (cs *cells) unwatch(c *cell) {
	c.viewers--
	cs.dropIfUnused(c)
}

func (cs *cells) dropIfUnused(c *cell) {
	if c.viewers == 0 && c.newest == nil {
		delete(cs.byKey, c.key)
	}
}

// merge makes a new snapshot with the pending edits.
func (c *cell) merge() {
	if len(c.pending) == 0 {
		return
	}
	slices.SortStableFunc(c.pending, func(a, b edit) int { return cmp.Compare(a.id, b.id) })
	old := c.newest.list()
	records := make(wire.Cell, 0, len(old)+min(len(c.pending), 4))
	for i, e := range c.pending {
		if i+1 < len(c.pending) && c.pending[i+1].id == e.id {
			continue
		}
		at, found := old.Find(e.id)
		if records, old = append(records, old[:at]...), old[at:]; found {
			old = old[1:]
		}
		if e.record != nil {
			records = append(records, e.record)
		}
	}
	clear(c.pending)
	c.pending, c.newest = c.pending[:0], nil
	if records = append(records, old...); len(records) > 0 {
		c.newest = &snapshot{c, records}
	}
}
