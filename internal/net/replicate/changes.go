package replicate

import (
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
)

// changeBatch holds all of a tick's changes to some cells. Batches that have no cell in common can
// be merged at the same time, since that neither adds a cell to the table nor drops one.
type changeBatch struct {
	found   []foundChange
	touched []*cell
	unused  []*cell        // The cells that merging has left with no record and no viewer.
	missing []*tick.Change // The changes whose cells the table did not have.
}

type foundChange struct {
	*tick.Change
	cell *cell
}

func (b *changeBatch) add(change *tick.Change, c *cell) {
	b.found = append(b.found, foundChange{change, c})
	prefetch.Fetch(c)
}

// apply applies one tick's changes.
func (cs *cellTable) apply(changes []tick.Change) {
	for i := range changes {
		cs.batch.add(&changes[i], cs.get(&changes[i].Cell))
	}
	cs.mergeBatch(&cs.batch)
	cs.dropUnused(&cs.batch)
}

// applyInParts is apply for many changes. It divides the cells among the batches, which the workers
// merge side by side. Only new and emptied cells are left for the calling goroutine.
func (cs *cellTable) applyInParts(changes []tick.Change, batches []*changeBatch, workers Workers) {
	workers.Parallel(len(batches), func(part int) {
		b := batches[part]
		for i := range changes {
			change := &changes[i]
			if partOf(&change.Cell, len(batches)) != part {
				continue
			}
			if c := cs.find(&change.Cell); c != nil {
				b.add(change, c)
			} else {
				b.missing = append(b.missing, change)
			}
		}
		cs.mergeBatch(b)
	})
	for _, b := range batches {
		cs.dropUnused(b)
		for _, change := range b.missing {
			cs.batch.add(change, cs.get(&change.Cell))
		}
		b.missing = emptied(b.missing)
	}
	cs.mergeBatch(&cs.batch)
	cs.dropUnused(&cs.batch)
}

// partOf spreads cells evenly over some parts. All the keys of one cell are in the same part.
func partOf(key *tick.Cell, parts int) int {
	number := uint32(key.Owner)
	if key.Placed {
		number += uint32(key.X + key.Y)
	}
	return int(number % uint32(parts))
}

// mergeBatch works in passes, and each pass prefetches the memory that the next one needs.
func (cs *cellTable) mergeBatch(b *changeBatch) {
	for _, change := range b.found {
		c := change.cell
		c.pending = append(c.pending, change.Record())
		if !c.touched {
			c.touched = true
			b.touched = append(b.touched, c)
			prefetch.FetchAs[smallSnapshot](cs.heads[c.number].newest)
		}
	}
	for _, c := range b.touched {
		cs.heads[c.number].newest.list().Prefetch()
	}
	for _, c := range b.touched {
		c.touched = false
		// A cell that nobody sees takes the changes of several ticks together.
		if c.viewers > 0 || len(c.pending) > cs.heads[c.number].newest.list().Len()/4 {
			cs.merge(c)
		}
		if cs.unused(c) {
			b.unused = append(b.unused, c)
		}
	}
	b.found = emptied(b.found)
	b.touched = emptied(b.touched)
}

func (cs *cellTable) dropUnused(b *changeBatch) {
	for _, c := range b.unused {
		cs.dropIfUnused(c)
	}
	b.unused = emptied(b.unused)
}

// emptied keeps a slice's memory, but nothing that it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
