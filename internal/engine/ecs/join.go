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

// Join walks the entities that match some terms, in slot order, a page at a time. An entity that stops matching
// before its turn is passed over, and one spawned after the start is not visited.
type Join struct {
	terms [maxTerms]Term
	count int
	table *Table
	lead  *Column // the smallest column that entities must have
	limit ID
	page  int
	shape uint64
	depth int   // How many other joins it is inside.
	at    *Slot // Where it tells the table which slot it is visiting.
}

// Add makes the join narrower.
func (j *Join) Add(term Term) {
	if j.count == maxTerms {
		panic("a join takes at most 12 columns")
	}
	j.terms[j.count] = term
	j.count++
	if c := term.Column; !term.Absent && (j.lead == nil || c.count < j.lead.count) {
		j.lead, j.table, j.limit, j.page = c, c.table, c.table.next, -1
	}
}

// Start follows the last Add.
func (j *Join) Start() {
	v := &j.table.visits
	j.depth = v.depth
	j.at = &v.slots[min(v.depth, maxNesting-1)]
	v.depth++
}

// End says that the loop is over, and was not ended by a panic.
func (j *Join) End() { j.table.visits.depth = j.depth }

// Next takes the matches on this page that are still to be visited, a bit each, and returns those that still match.
// If there are none it returns those of the next page that has any, or 0 at the end.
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
		rest = j.match(^uint64(0))
	}
	j.table.visits.any = true
	return rest
}

// Disturbed reports whether components have come or gone, or marks been collected, since Next.
func (j *Join) Disturbed() bool { return j.shape != j.table.shape }

// Lowest returns the index of word's lowest bit, given that it is not below guess. Matches mostly come in runs, and
// a right guess is much cheaper than a search.
func Lowest(word uint64, guess uint) uint {
	if word&(1<<(guess%PageSize)) == 0 {
		guess = uint(bits.TrailingZeros64(word))
	}
	return guess % PageSize
}

// Visit returns the entity at an index of the page, and readies the table to find it without a look-up.
func (j *Join) Visit(index uint) ID {
	slot := Slot(j.page*PageSize) + Slot(index)
	j.table.hint = slot
	*j.at = slot
	return j.table.ids[slot]
}

// Pass is Visit for a loop that does not need the entity.
func (j *Join) Pass(index uint) { *j.at = Slot(j.page*PageSize) + Slot(index) }

// Values points to the current page of a column that the entities must have. The caller only reads it.
func (j *Join) Values(c *Column) unsafe.Pointer { return c.pages[j.page].values }

// Edit is Values for changing the slots in word, which it marks.
func (j *Join) Edit(c *Column, word uint64) unsafe.Pointer {
	c.Mark(j.page, word)
	return c.Edit(j.page, word)
}

func (j *Join) match(word uint64) uint64 {
	j.shape = j.table.shape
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
