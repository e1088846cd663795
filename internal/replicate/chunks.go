package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// chunks codes the cells of one frame, each once for all the viewers that hold the same baseline.
type chunks struct {
	codec   *wire.Codec
	frame   uint64 // counts calls of begin
	tick    uint64
	bits    wire.Bits
	coded   []chunk
	origins []origin
	scale   *Scale // nil unless this frame is being weighed
}

// chunk is a cell coded against a baseline. It serves any viewer that holds that and the same origins.
type chunk struct {
	base    *snapshot
	origins []origin
	span    wire.Span
	differs bool
	older   int   // the cell's next chunk in chunks.coded, or -1
	tally   []int // bits by component, if it was weighed
}

// origin is a neighbouring cell in which a hand-over was looked for.
type origin struct {
	offset tick.Sector
	held   *snapshot
}

// cacheHead leads to a cell's chunks, if it is of this frame.
type cacheHead struct {
	frame  uint64
	newest int
}

func (cs *chunks) begin(now uint64) {
	cs.frame, cs.tick = cs.frame+1, now
	cs.bits.Reset()
	clear(cs.coded)
	clear(cs.origins)
	cs.coded, cs.origins = cs.coded[:0], cs.origins[:0]
}

// of returns the chunk that brings one of a viewer's slots from base to its cell's newest records.
func (cs *chunks) of(v *viewer, slot int, base *snapshot) *chunk {
	c := v.slots[slot].cell
	if c.cache.frame != cs.frame {
		c.cache = cacheHead{cs.frame, -1}
	}
	for i := c.cache.newest; i >= 0; i = cs.coded[i].older {
		if ch := &cs.coded[i]; ch.base == base && v.holds(slot, ch.origins) {
			return ch
		}
	}

	if cs.scale != nil {
		cs.bits.Tally = make([]int, len(cs.scale.Components))
	}
	first := len(cs.origins)
	span, differs := cs.codec.WriteChunk(&cs.bits, cs.tick, base.list(), c.newest.list(), func(offset tick.Sector) wire.Cell {
		o := origin{offset, v.neighbour(slot, offset)}
		if !slices.Contains(cs.origins[first:], o) {
			cs.origins = append(cs.origins, o)
		}
		return o.held.list()
	})
	cs.coded = append(cs.coded, chunk{base, cs.origins[first:], span, differs, c.cache.newest, cs.bits.Tally})
	c.cache.newest = len(cs.coded) - 1
	return &cs.coded[c.cache.newest]
}
