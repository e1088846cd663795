package ecs

import (
	"iter"
	"math/bits"
)

// Bitset is a set of slots. Only its first page is inline. A small world has dozens of sets, and
// its memory is cold at each tick, so every cache line that they take up costs time.
type Bitset struct {
	first uint64
	later *laterPages // This is nil until a later page has had a slot.
}

// laterPages holds the pages after the first. Its summary lets a loop skip 4,096 absent slots at a
// time.
type laterPages struct {
	count   int      // The number of words that are not 0, so that an empty set needs no search.
	words   []uint64 // One word for each page. The first page's word stays 0.
	summary []uint64 // Bit i is set exactly when words[i] is not 0.
}

// laterPageCount counts the pages after the first that have a slot in the set.
func (b *Bitset) laterPageCount() int {
	if b.later == nil {
		return 0
	}
	return b.later.count
}

// Has reports whether slot is in the set.
func (b *Bitset) Has(slot Slot) bool { return b.Word(slot.page())&slot.bit() != 0 }

// Empty reports whether the set has no slot.
func (b *Bitset) Empty() bool { return b.first == 0 && b.laterPageCount() == 0 }

// Add puts slot in the set.
func (b *Bitset) Add(slot Slot) { b.addWord(slot.page(), slot.bit()) }

// Remove takes slot out of the set.
func (b *Bitset) Remove(slot Slot) {
	if page := slot.page(); page == 0 {
		b.first &^= slot.bit()
	} else if l := b.later; b.Word(page) != 0 {
		l.words[page] &^= slot.bit()
		if l.words[page] == 0 {
			l.count--
			l.summary[page/64] &^= 1 << (page % 64)
		}
	}
}

// AddAll puts every slot of other in the set.
func (b *Bitset) AddAll(other *Bitset) {
	b.first |= other.first
	for i, left := 0, other.laterPageCount(); left > 0; i++ {
		pages := other.later.summary[i]
		if pages == 0 {
			continue
		}
		left -= bits.OnesCount64(pages)
		l := b.grow(i*64 + bits.Len64(pages) - 1)
		l.count += bits.OnesCount64(pages &^ l.summary[i])
		l.summary[i] |= pages
		for ; pages != 0; pages &= pages - 1 {
			page := i*64 + bits.TrailingZeros64(pages)
			l.words[page] |= other.later.words[page]
		}
	}
}

// Clear empties the set, in time proportional to what it held.
func (b *Bitset) Clear() {
	b.first = 0
	if b.laterPageCount() == 0 {
		return
	}
	l, left := b.later, b.later.count
	for i, pages := range l.summary {
		if pages == 0 {
			continue
		}
		left -= bits.OnesCount64(pages)
		for ; pages != 0; pages &= pages - 1 {
			l.words[i*64+bits.TrailingZeros64(pages)] = 0
		}
		l.summary[i] = 0
		if left == 0 {
			break
		}
	}
	l.count = 0
}

// All yields the slots in order. The loop may remove the slot that it is at.
func (b *Bitset) All() iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for page := b.nextPage(0); page >= 0; page = b.nextPage(page + 1) {
			for word := b.Word(page); word != 0; word &= word - 1 {
				if !yield(Slot(page*PageSize + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Common yields the slots that are in both sets, in order. The loop may remove the slot that it is
// at from either.
func (b *Bitset) Common(other *Bitset) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		lead := b
		if other.laterPageCount() < b.laterPageCount() {
			lead = other
		}
		for page := lead.nextPage(0); page >= 0; page = lead.nextPage(page + 1) {
			for word := b.Word(page) & other.Word(page); word != 0; word &= word - 1 {
				if !yield(Slot(page*PageSize + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Word returns the slots of a page that are in the set, one bit for each.
func (b *Bitset) Word(page int) uint64 {
	if page == 0 {
		return b.first
	}
	if l := b.later; l != nil && uint(page) < uint(len(l.words)) {
		return l.words[page]
	}
	return 0
}

// AddWord puts some slots of a page in the set.
func (b *Bitset) AddWord(page int, word uint64) {
	if word != 0 {
		b.addWord(page, word)
	}
}

// Pages yields each page that has a slot in the set, with its Word.
func (b *Bitset) Pages(yield func(page int, word uint64) bool) {
	for page := b.nextPage(0); page >= 0 && yield(page, b.Word(page)); {
		page = b.nextPage(page + 1)
	}
}

// Slots yields the slots of a page's word, in order.
func Slots(page int, word uint64) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for word != 0 && yield(Slot(page*PageSize+bits.TrailingZeros64(word))) {
			word &= word - 1
		}
	}
}

// addWord is AddWord for a word that is known not to be 0.
func (b *Bitset) addWord(page int, word uint64) {
	if page == 0 {
		b.first |= word
		return
	}
	if b.Word(page) == 0 {
		b.occupy(page)
	}
	b.later.words[page] |= word
}

// occupy records that a later page, which was empty, is about to get a slot.
func (b *Bitset) occupy(page int) {
	l := b.grow(page)
	l.count++
	l.summary[page/64] |= 1 << (page % 64)
}

// grow makes room for a later page.
func (b *Bitset) grow(page int) *laterPages {
	if b.later == nil {
		b.later = &laterPages{}
	}
	l := b.later
	if page >= len(l.words) {
		l.words = Grown(l.words, page)
		l.summary = Grown(l.summary, page/64)
	}
	return l
}

// nextPage finds the first page at or after from that has a slot in the set, or returns -1.
func (b *Bitset) nextPage(from int) int {
	if from == 0 && b.first != 0 {
		return 0
	}
	l, mask := b.later, ^uint64(0)<<(from%64)
	for i := from / 64; l != nil && l.count > 0 && i < len(l.summary); i++ {
		if word := l.summary[i] & mask; word != 0 {
			return i*64 + bits.TrailingZeros64(word)
		}
		mask = ^uint64(0)
	}
	return -1
}

// Grown returns s, extended with zeros if necessary so that index is valid.
func Grown[T any](s []T, index int) []T {
	if index < len(s) {
		return s
	}
	return append(s, make([]T, index+1-len(s))...)
}
