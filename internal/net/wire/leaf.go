package wire

import (
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/diff"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// numberOrder is the order of the code for the change to a number.
const numberOrder = 3

// leaf is one field of a component, as the schema flattens it.
type leaf struct {
	coding schema.Coding
	// numbers counts the flags and numbers in a row that start with this leaf. They all have the same
	// size, so they can be passed over at once.
	numbers int
	of      *schema.Type
}

// leaves lists the leaves of a component.
type leaves []leaf

func leavesOf(t *schema.Type) leaves {
	flat := t.Leaves()
	ls := make(leaves, len(flat))
	numbers := 0
	for i, l := range slices.Backward(flat) {
		numbers++
		if l.Coding == schema.AsTrack || l.Coding == schema.AsBytes {
			numbers = 0
		}
		ls[i] = leaf{l.Coding, numbers, l.Type}
	}
	return ls
}

// zeros returns the values that a new component starts from.
func (ls leaves) zeros() tick.Values {
	var zeros tick.PartsBuffer
	for _, l := range ls {
		if l.coding == schema.AsTrack {
			zeros.Track(tick.Track{})
		} else {
			zeros.Number(0) // An empty byte string is packed in the same way.
		}
	}
	return tick.Values(zeros)
}

// size returns how many bytes the leaf takes at the start of values.
func (l *leaf) size(values tick.Values) int {
	switch l.coding {
	case schema.AsTrack:
		_, rest := values.Track()
		return len(values) - len(rest)
	case schema.AsBytes:
		_, rest := values.Bytes()
		return len(values) - len(rest)
	}
	return tick.NumberSize
}

// comparison steps through the leaves that differ between two states of a component.
type comparison struct {
	leaves        leaves
	index         int         // The leaf that it has reached.
	before, after tick.Values // The values from that leaf on.
}

// find moves on to a leaf that differs, and reports whether there is one.
func (c *comparison) find() bool {
	for c.index < len(c.leaves) {
		l := &c.leaves[c.index]
		count, size := 1, l.size(c.before)
		if l.numbers > 1 {
			row := l.numbers * tick.NumberSize
			count = diff.CommonPrefix(string(c.before[:row]), string(c.after[:row])) / tick.NumberSize
			size = count * tick.NumberSize
		}
		if count == 0 || l.numbers <= 1 && !strings.HasPrefix(string(c.after), string(c.before[:size])) {
			return true
		}
		c.index += count
		c.before, c.after = c.before[size:], c.after[size:]
	}
	return false
}

// fewDiffer reports whether so few leaves differ that their selection should be sparse.
func (c comparison) fewDiffer() bool {
	for changes := 1; c.find(); changes++ {
		if !isFew(changes, len(c.leaves)) {
			return false
		}
		l := &c.leaves[c.index]
		c.index++
		c.before, c.after = c.before[l.size(c.before):], c.after[l.size(c.after):]
	}
	return true
}

// write writes the difference between two states of a component. It is a selection of its leaves,
// with the change to each. A component with one leaf needs no selection.
func (ls leaves) write(b *Bits, now uint64, before, after tick.Values) {
	c := comparison{leaves: ls, before: before, after: after}
	changed := b.beginSelection(len(ls), len(ls) > maxAlwaysDense && c.fewDiffer())
	if !changed.sparse {
		for i := range ls {
			before, after = ls[i].write(b, now, before, after, len(ls) > 1)
		}
		return
	}
	for ; c.find(); c.index++ {
		changed.write(b, c.index)
		c.before, c.after = ls[c.index].write(b, now, c.before, c.after, false)
	}
	changed.end(b)
}

// read reads the difference to a component, and appends its new values to a part.
func (ls leaves) read(r *bitReader, now uint64, before tick.Values, to *tick.PartsBuffer) {
	if len(ls) == 1 {
		ls[0].read(r, now, before, to)
		return
	}
	changed := r.beginSelection(len(ls))
	passed := 0
	for index := changed.read(r); index < len(ls); index = changed.read(r) {
		size := ls[passed:index].size(before)
		*to = append(*to, before[:size]...)
		before = ls[index].read(r, now, before[size:], to)
		passed = index + 1
	}
	*to = append(*to, before...)
}

// size returns how many bytes the leaves take at the start of values.
func (ls leaves) size(values tick.Values) (size int) {
	for len(ls) > 0 {
		count := min(max(ls[0].numbers, 1), len(ls))
		size += count * ls[0].size(values[size:])
		ls = ls[count:]
	}
	return size
}

// write writes the change from the first value of before to the first value of after, and returns
// the remaining values of each. If flagged is set, a bit first says whether there is a change.
// Otherwise there must be one.
func (l *leaf) write(
	b *Bits, now uint64, before, after tick.Values, flagged bool,
) (restBefore, restAfter tick.Values) {
	switch l.coding {
	case schema.AsTrack:
		var old, next tick.Track
		old, before = before.Track()
		next, after = after.Track()
		if !flagged || b.flag(next != old) {
			writeTrack(b, now, old, next)
		}
	case schema.AsBytes:
		var old, next string
		old, before = before.Bytes()
		next, after = after.Bytes()
		if !flagged || b.flag(next != old) {
			writeBytes(b, old, next)
		}
	default:
		var old, next int64
		old, before = before.Number()
		next, after = after.Number()
		// That a flag has changed says all.
		if (!flagged || b.flag(next != old)) && l.coding == schema.AsNumber {
			b.signedSmall(next-old, numberOrder)
		}
	}
	return before, after
}

// read reads the change to the first value of before, and appends the new value to a part. It
// returns the remaining values of before.
func (l *leaf) read(
	r *bitReader, now uint64, before tick.Values, to *tick.PartsBuffer,
) (rest tick.Values) {
	switch l.coding {
	case schema.AsFlag:
		old, _ := before.Number()
		to.Number(old ^ 1)
	case schema.AsNumber:
		old, _ := before.Number()
		to.Number(old + r.signed(r.small(numberOrder)))
	case schema.AsTrack:
		old, _ := before.Track()
		to.Track(readTrack(r, now, old))
	case schema.AsBytes:
		old, _ := before.Bytes()
		readBytes(r, l.of, old, to)
	}
	return before[l.size(before):]
}
