package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// chunkCache codes the cells of one frame, each once for all the viewers that hold the same baseline.
type chunkCache struct {
	codec         *wire.Codec
	frame         uint32 // counts calls of begin, and is never 0
	tick          uint64
	bits          wire.Bits
	coded         []chunk
	origins       []origin
	counts        *BitCounts // nil unless this frame is being weighed
	componentBits [][]int    // if it is, each chunk's bits by component
}

// chunk is a cell coded against a baseline. It serves any viewer that holds that and the same origins.
type chunk struct {
	base                   *snapshot
	span                   wire.Span
	firstOrigin, endOrigin int32 // its part of chunks.origins
	older                  int32 // the cell's next chunk in chunks.coded, or -1
	differs                bool
}

// origin is a neighbouring cell in which a hand-over was looked for.
type origin struct {
	held   *snapshot
	offset tick.Sector
	slots  int // from the chunk's slot to the neighbour's, which is the same in every view
}

func (cs *chunkCache) begin(now uint64, heads []cellHead) {
	cs.frame++
	if cs.frame == 0 { // after years, when a head may have been left alone for just as long
		for i := range heads {
			heads[i].frame = 0
		}
		cs.frame++
	}
	cs.tick = now
	cs.bits.Reset()
	clear(cs.coded)
	clear(cs.origins)
	cs.coded, cs.origins, cs.componentBits = cs.coded[:0], cs.origins[:0], nil
}

// findChunk returns the number of a chunk that brings one of a viewer's slots from base to its cell's newest records, or -1.
func (s *Stream) findChunk(v *viewer, slot int, base *snapshot) int32 {
	cs, h := &s.chunks, &s.cells.heads[v.cells[slot]]
	if h.frame != cs.frame {
		return -1
	}
	i := h.chunk
	for ; i >= 0; i = cs.coded[i].older {
		if ch := &cs.coded[i]; ch.base == base && (ch.firstOrigin == ch.endOrigin || s.hasOrigins(v, slot, cs.origins[ch.firstOrigin:ch.endOrigin])) {
			break
		}
	}
	return i
}

func (s *Stream) hasOrigins(v *viewer, slot int, origins []origin) bool {
	for _, o := range origins {
		if o.held != nil && v.baseline[slot+o.slots] != o.held || o.held == nil && s.neighbour(v, slot, o) != nil {
			return false
		}
	}
	return true
}

// neighbour returns what the client holds of the sector at an offset from a slot's.
func (s *Stream) neighbour(v *viewer, slot int, o origin) *snapshot {
	held := v.baseline[slot+o.slots]
	if held == nil {
		return nil
	}
	key, other := &s.cells.byNumber[v.cells[slot]].key, &held.cell.key
	if other.X != key.X+o.offset.X || other.Y != key.Y+o.offset.Y || other.Group != key.Group {
		return nil
	}
	return held
}

// encodeChunk makes the chunk that cached did not find.
func (s *Stream) encodeChunk(v *viewer, slot int, base *snapshot) int32 {
	cs, h := &s.chunks, &s.cells.heads[v.cells[slot]]
	if h.frame != cs.frame {
		h.frame, h.chunk = cs.frame, -1
	}
	if cs.counts != nil {
		cs.bits.ComponentBits = make([]int, len(cs.counts.Components))
		cs.componentBits = append(cs.componentBits, cs.bits.ComponentBits)
	}
	first := len(cs.origins)
	span, differs := cs.codec.WriteChunk(&cs.bits, cs.tick, base.list(), h.newest.list(), func(offset tick.Sector) wire.Records {
		index := s.layout.Neighbour(slot, offset)
		if index < 0 {
			return nil
		}
		o := origin{offset: offset, slots: index - slot}
		o.held = s.neighbour(v, slot, o)
		if !slices.Contains(cs.origins[first:], o) {
			cs.origins = append(cs.origins, o)
		}
		return o.held.list()
	})
	cs.coded = append(cs.coded, chunk{base, span, int32(first), int32(len(cs.origins)), h.chunk, differs})
	h.chunk = int32(len(cs.coded) - 1)
	return h.chunk
}
