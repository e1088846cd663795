package ecs

import (
	"math/bits"
	"unsafe"
)

// Term is a column that a join's entities must have, or must lack.
type Term struct {
	Column *Column
	Absent bool
}

// maxTerms lets a join live on the stack.
const maxTerms = 12

// Join iterates over the entities that match some terms, in slot order, a page at a time. It skips
// an entity that stops matching before its turn, and one that was spawned after the start.
type Join struct {
	terms            [maxTerms]Term
	count            int
	table            *Table
	lead             *Column // The smallest column that the entities must have. It drives the loop.
	limit            ID      // Entities from this id up were spawned after the start.
	page             int
	first            Slot   // The first slot of the page.
	structureVersion uint64 // Table.structureVersion when the current page was last matched.
	depth            int    // The number of other joins that this one is inside.
	at               *Slot  // Where the join tells the table which slot it is visiting.
}

// Add adds a term to the join.
func (j *Join) Add(term Term) {
	if j.count == maxTerms {
		panic("a join takes at most 12 columns")
	}
	j.terms[j.count] = term
	j.count++
	if c := term.Column; !term.Absent && (j.lead == nil || c.count < j.lead.count) {
		j.lead = c
		j.table = c.table
		j.limit = c.table.next
		j.page = -1
	}
}

// Start begins the loop. It is called after the last Add.
func (j *Join) Start() {
	v := &j.table.visits
	j.depth = v.depth
	j.at = &v.slots[min(v.depth, maxNesting-1)]
	v.depth++
}

// End says that the loop is over, and was not ended by a panic.
func (j *Join) End() { j.table.visits.depth = j.depth }

// Next takes the matches on this page that are still to be visited, a bit each, and returns those
// that still match. If there are none it returns those of the next page that has any, or 0 at the
// end.
func (j *Join) Next(rest uint64) uint64 {
	j.table.StopIfHalted()
	if rest != 0 {
		rest = j.match(rest)
	}
	for rest == 0 {
		j.page = j.lead.present.nextPage(j.page + 1)
		if j.page < 0 {
			return 0
		}
		j.first = Slot(j.page * PageSize)
		rest = j.match(^uint64(0))
	}
	j.table.visits.any = true
	return rest
}

// Disturbed reports whether the matches may be stale: since Next, components have been added or
// removed, or change marks flushed.
func (j *Join) Disturbed() bool { return j.structureVersion != j.table.structureVersion }

// Lowest returns the index of word's lowest bit, given that it is not below guess. Matches mostly
// come in runs, and a right guess is much cheaper than a search.
func Lowest(word uint64, guess uint) uint {
	if word&(1<<(guess%PageSize)) == 0 {
		guess = uint(bits.TrailingZeros64(word))
	}
	return guess % PageSize
}

// Visit returns the entity at an index of the page, and lets the table find it again without a map
// look-up.
func (j *Join) Visit(index uint) ID {
	slot := j.first + Slot(index)
	t := j.table
	id := t.ids[slot]
	t.hint, t.hintID = slot, id
	*j.at = slot
	return id
}

// Pass is like Visit, for a loop that does not need the entity's id.
func (j *Join) Pass(index uint) { *j.at = j.first + Slot(index) }

// Values points to the current page of a column that the entities must have. The caller must not
// change it.
func (j *Join) Values(c *Column) unsafe.Pointer { return c.pages[j.page].values }

// Edit is like Values, but the caller may write to the slots in word. It marks them as changed.
func (j *Join) Edit(c *Column, word uint64) unsafe.Pointer {
	c.Mark(j.page, word)
	return c.Edit(j.page, word)
}

// match returns those slots in word, on the current page, that the join should visit.
func (j *Join) match(word uint64) uint64 {
	j.structureVersion = j.table.structureVersion
	for _, term := range j.terms[:j.count] {
		if term.Absent {
			word &^= term.Column.present.Word(j.page)
		} else {
			word &= term.Column.present.Word(j.page)
		}
	}
	if skipped := j.table.visits.skipped; skipped != nil {
		word &^= skipped.Word(j.page)
	}
	if j.table.next != j.limit {
		for rest := word; rest != 0; rest &= rest - 1 {
			if j.table.ids[j.page*PageSize+bits.TrailingZeros64(rest)] >= j.limit {
				word &^= rest & -rest
			}
		}
	}
	return word
}
