package wire

import "errors"

// maxAlwaysDense is the most items of a selection that is always dense.
const maxAlwaysDense = 8

// selection says which of some items have changed. Each change is written right after the bits
// that select its item. A dense selection has a bit for each item. A sparse one is
// { 1, small(0) items skipped } 0. Where there is a choice, a first bit is set for a sparse one.
type selection struct {
	items  int
	next   int // The first item that has not been passed.
	sparse bool
}

// isFew reports whether a sparse selection is the shorter one for so many changes.
func isFew(changes, items int) bool { return changes*maxAlwaysDense < items }

func (b *Bits) beginSelection(items int, few bool) selection {
	return selection{items: items, sparse: items > maxAlwaysDense && b.flag(few)}
}

// write selects an item. It must come after those that were selected before.
func (s *selection) write(b *Bits, index int) {
	if s.sparse {
		b.flag(true)
		b.small(uint64(index-s.next), 0)
	} else {
		b.zeros(index - s.next)
		b.flag(true)
	}
	s.next = index + 1
}

// end says that no more items are selected.
func (s *selection) end(b *Bits) {
	if s.sparse {
		b.flag(false)
	} else {
		b.zeros(s.items - s.next)
	}
}

func (b *Bits) zeros(count int) {
	for ; count > 0; count -= 64 {
		b.put(0, min(count, 64))
	}
}

func (r *bitReader) beginSelection(items int) selection {
	return selection{items: items, sparse: items > maxAlwaysDense && r.flag()}
}

// read returns the next item that is selected, or the number of items if there is none.
func (s *selection) read(r *bitReader) (index int) {
	index = s.next
	switch {
	case !s.sparse:
		for index < s.items && !r.flag() {
			index++
		}
	case !r.flag():
		index = s.items
	default:
		skipped := r.small(0)
		if skipped >= uint64(s.items-index) {
			r.fail(errors.New("it changes a component or a field that an entity lacks"))
			return s.items
		}
		index += int(skipped)
	}
	s.next = index + 1
	return index
}
