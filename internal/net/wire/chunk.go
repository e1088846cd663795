package wire

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Neighbours returns the records that the client holds for a nearby sector. The offset is from the
// sector that is being encoded.
type Neighbours func(offset tick.Sector) Records

// directions lists the eight neighbours of a sector. A hand-over names one by its index here.
var directions = [8]tick.Sector{
	{X: -1, Y: -1}, {Y: -1}, {X: 1, Y: -1},
	{X: -1}, {X: 1},
	{X: -1, Y: 1}, {Y: 1}, {X: 1, Y: 1},
}

// These are the operations of a chunk, which is the difference between two states of one cell.
const (
	opEnd = iota
	opChange
	opRemove
	opAdd
)

// skipCode chooses the order of the code for skipped records. Larger cells have longer skips, unless
// many of their records change.
type skipCode struct{ usual, most uint64 }

func newSkipCode(records int) skipCode {
	return skipCode{usual: uint64(records / 8), most: uint64(records / 8)}
}

func (s *skipCode) order() int { return bits.Len64(s.usual) }

// learn adapts the code to a skip that has just been written or read.
func (s *skipCode) learn(skipped uint64) { s.usual = min((3*s.usual+skipped)/4, s.most) }

// WriteChunk adds to b the operations that turn base into next, and reports whether there are any:
//
//	bits(2) 1, small(k) records skipped, record delta                             change
//	bits(2) 2, small(k) records skipped                                           remove
//	bits(2) 3, 0, wide id, record delta                                           add
//	bits(2) 3, 1, bits(3) direction, small(1) index, 1 bit, [record delta]        hand over
//	bits(2) 0                                                                     end
//
// A hand-over adds an entity that the client already holds in a neighbouring sector, by reference
// to that record.
func (c *Codec) WriteChunk(
	b *Bits, now uint64, base, next Records, neighbours Neighbours,
) (chunk Span, differs bool) {
	chunk = b.align()
	skips := newSkipCode(base.Len())
	cursor := 0 // The index in base that the next skip is counted from.
	writeOp := func(op uint64, index int) {
		b.put(op, 2)
		b.small(uint64(index-cursor), skips.order())
		skips.learn(uint64(index - cursor))
		cursor = index + 1
	}
	differences(base, next, func(index int, base, next []tick.Record) {
		for i, j := 0, 0; i < len(base) || j < len(next); {
			switch {
			case j == len(next) || i < len(base) && base[i].ID < next[j].ID:
				writeOp(opRemove, index+i)
				i++
			case i == len(base) || next[j].ID < base[i].ID:
				b.put(opAdd, 2)
				c.writeAdd(b, now, &next[j], neighbours)
				j++
			default:
				if base[i].Parts != next[j].Parts {
					writeOp(opChange, index+i)
					c.writeRecord(b, now, base[i].Parts, next[j].Parts)
				}
				i, j = i+1, j+1
			}
		}
	})
	b.put(opEnd, 2)
	chunk.count = b.count - chunk.word*64
	return chunk, chunk.count > 2
}

// writeAdd writes a record that is new to the cell, as a hand-over if it can.
func (c *Codec) writeAdd(b *Bits, now uint64, record *tick.Record, neighbours Neighbours) {
	var origin Records
	if record.Origin != (tick.Sector{}) {
		origin = neighbours(record.Origin)
	}
	held, index, known := origin.Find(record.ID)
	if !b.flag(known) {
		b.wide(record.ID)
		c.writeRecord(b, now, tick.Parts{}, record.Parts)
		return
	}
	b.put(uint64(slices.Index(directions[:], record.Origin)), 3)
	b.small(uint64(index), 1)
	if b.flag(held.Parts != record.Parts) {
		c.writeRecord(b, now, held.Parts, record.Parts)
	}
}

var errNoRecord = errors.New("it names a record that the view lacks")

// readChunk returns the records that result from applying a chunk to base.
func (c *Codec) readChunk(r *bitReader, now uint64, base Records, neighbours Neighbours) Records {
	changes := make([]tick.Record, 0, 8)
	skips := newSkipCode(base.Len())
	cursor := 0 // The index in base that the next skip is counted from.
	added := false
	var lastAdded uint64
	for op := r.take(2); op != opEnd; op = r.take(2) {
		if op == opAdd {
			record := c.readAdd(r, now, neighbours)
			// Without this check, a few bits could have one large record copied again and again.
			if added && record.ID <= lastAdded {
				r.fail(errors.New("it adds entities out of order"))
				break
			}
			if _, _, held := base.Find(record.ID); held {
				r.fail(errors.New("it adds an entity to a cell that has it"))
				break
			}
			changes = append(changes, record)
			added, lastAdded = true, record.ID
			continue
		}
		skipped := r.small(skips.order())
		skips.learn(skipped)
		if skipped >= uint64(base.Len()-cursor) {
			r.fail(errNoRecord)
			break
		}
		old := base.At(cursor + int(skipped))
		cursor += int(skipped) + 1
		change := tick.Record{ID: old.ID}
		if op == opChange {
			change = c.readRecord(r, now, old.ID, old.Parts)
		}
		changes = append(changes, change)
	}
	if r.err != nil {
		return Records{}
	}
	if added {
		slices.SortFunc(changes, compareIDs)
	}
	return base.With(changes, nil)
}

func compareIDs(a, b tick.Record) int { return cmp.Compare(a.ID, b.ID) }

func (c *Codec) readAdd(r *bitReader, now uint64, neighbours Neighbours) tick.Record {
	if !r.flag() {
		return c.readRecord(r, now, r.wide(), tick.Parts{})
	}
	origin := neighbours(directions[r.take(3)])
	index := r.small(1)
	if index >= uint64(origin.Len()) {
		r.fail(errNoRecord)
		return tick.Record{}
	}
	held := origin.At(int(index))
	if !r.flag() {
		return held
	}
	return c.readRecord(r, now, held.ID, held.Parts)
}
