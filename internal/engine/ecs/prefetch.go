package ecs

import (
	"math/bits"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/prefetch"
)

// smallValue is the size in bytes up to which it pays to fetch or copy a whole page of values in
// place of a few.
const smallValue = 32

// List adds to a prefetch list what a tick is likely to touch of the first page, judging by what
// has been written since the last call. Later pages are read in long runs, which need no
// prefetching.
func (t *Table) List(l *prefetch.List) {
	l.Bytes(unsafe.Pointer(&t.ids), unsafe.Sizeof(*t)-unsafe.Offsetof(t.ids)) // Other goroutines write halted.
	prefetch.AddSlice(l, t.ids)
	prefetch.AddSlice(l, t.marked[:cap(t.marked)])
	prefetch.AddSlice(l, t.log.changes[:min(cap(t.log.changes), 8)])
	prefetch.AddSlice(l, t.log.values[:min(cap(t.log.values), 128)])
	for _, c := range t.columns {
		if word := c.present.first; word != 0 && (c.written || c.size <= smallValue) {
			first := uintptr(bits.TrailingZeros64(word))
			end := uintptr(bits.Len64(word))
			prefetch.Add(l, c)
			prefetch.Add(l, &c.pages[0])
			l.Bytes(unsafe.Add(c.pages[0].values, first*c.size), (end-first)*c.size)
		}
		if c.written {
			prefetch.AddSlice(l, c.watches)
			for _, w := range c.watches {
				prefetch.Add(l, w)
			}
		}
		c.written = false
	}
}

// List adds to a prefetch list what Len and Has read. It is for a column that is checked in every
// tick, though it may be empty.
func (c *Column) List(l *prefetch.List) { prefetch.Add(l, &c.count) }

// List adds to a prefetch list what Unchanged reads.
func (w *Watch) List(l *prefetch.List) { prefetch.Add(l, &w.dirty) }

// List adds to a prefetch list what Settle reads when nothing has changed.
func (x *Index[K]) List(l *prefetch.List) {
	prefetch.Add(l, &x.watch)
	x.watch.List(l)
}

// maxScattered is the most slots in one page that are worth prefetching. The processor sees a longer
// run coming by itself.
const maxScattered = 4

// FetchAhead is for a loop over the set's Pages, which calls it with each page. It calls fetch for the
// scattered slots that the loop will reach in its next group of 64 pages, so that their cache misses overlap.
func (b *Bitset) FetchAhead(page int, fetch func(Slot)) {
	if b.later != nil && page/64+1 < len(b.later.summary) {
		b.later.fetchAhead(page, fetch)
	}
}

func (l *laterPages) fetchAhead(page int, fetch func(Slot)) {
	group := page / 64
	if page%64 != bits.TrailingZeros64(l.summary[group]) {
		return // The first page of the group has done it.
	}
	for pages := l.summary[group+1]; pages != 0; pages &= pages - 1 {
		ahead := (group+1)*64 + bits.TrailingZeros64(pages)
		if word := l.words[ahead]; bits.OnesCount64(word) <= maxScattered {
			for slot := range Slots(ahead, word) {
				fetch(slot)
			}
		}
	}
}

// Fetch prefetches the start of a slot's value. The slot need not have the component.
func (c *Column) Fetch(slot Slot) {
	if slot.page() < len(c.pages) && c.pages[slot.page()].values != nil && c.size > 0 {
		prefetch.Fetch((*byte)(c.At(slot)))
	}
}
