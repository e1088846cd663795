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

// NextPage moves to the next page with a match. It returns a bit for each match there, or 0 at the end.
func (j *Join) NextPage() uint64 {
	for {
		if j.page = j.lead.present.nextPage(j.page + 1); j.page < 0 {
			return 0
		}
		if word := j.match(^uint64(0)); word != 0 {
			return word
		}
	}
}

// Rest drops the lowest bit of word, and any whose entity no longer matches.
func (j *Join) Rest(word uint64) uint64 {
	if j.Disturbed() {
		word = j.match(word) | word&-word
	}
	return word & (word - 1)
}

// Disturbed reports whether components have come or gone since the page's matches were worked out.
func (j *Join) Disturbed() bool { return j.shape != j.table.shape }

// Visit returns the entity at the lowest bit of word, and readies the table to find it without a look-up.
func (j *Join) Visit(word uint64) ID {
	slot := Slot(j.page*PageSize + bits.TrailingZeros64(word))
	j.table.hint = slot
	return j.table.ids[slot]
}

// Values points to the current page of a column that the entities must have, and marks the slots in changed.
func (j *Join) Values(c *Column, changed uint64) unsafe.Pointer {
	if changed != 0 {
		c.changed.addWord(j.page, changed)
	}
	return c.pages[j.page]
}

func (j *Join) match(word uint64) uint64 {
	j.shape = j.table.shape
	for _, term := range j.terms[:j.count] {
		if term.Absent {
			word &^= term.Column.present.word(j.page)
		} else {
			word &= term.Column.present.word(j.page)
		}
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
