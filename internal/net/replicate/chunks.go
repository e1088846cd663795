package replicate

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// chunkCache holds the chunks of the current frame. A cell is encoded once for all the viewers that
// have the same baseline of it, which is what makes a crowd cheap.
type chunkCache struct {
	codec         *wire.Codec
	frame         uint32 // Counts the calls of begin, and is never 0.
	tick          uint64
	bits          wire.Bits // The encoded bits of all the chunks.
	coded         []chunk
	latest        []latestChunk // Indexed by cell number.
	origins       []origin
	counts        *BitCounts // This is nil except during FlushAndMeasure.
	componentBits [][]int    // While measuring, the bits of each chunk by component.
}

// latestChunk is where the list of a cell's chunks begins.
type latestChunk struct {
	chunk int32  // The index of the cell's newest chunk in chunkCache.coded.
	frame uint32 // The value of chunkCache.frame for which chunk is valid.
}

// chunk is a cell encoded against one baseline. It can be sent to any viewer that has that baseline
// and the same origins.
type chunk struct {
	base                   *snapshot
	span                   wire.Span
	firstOrigin, endOrigin int32 // The chunk's range of chunkCache.origins.
	older                  int32 // The index of the same cell's previous chunk, or -1.
	differs                bool  // The chunk has at least one operation.
}

// origin is a neighbouring cell that a chunk depends on. An entity that crosses into a sector is
// encoded against its record in the sector that it left, so the viewer must have the same snapshot
// of that sector.
type origin struct {
	held   *snapshot // The viewer's snapshot of the neighbour, or nil if it had none.
	offset tick.Sector
	slots  int // The neighbour's slot minus the chunk's, which is the same in every view.
}

// begin empties the cache for a new frame, whose cells have numbers below cells.
func (cs *chunkCache) begin(now uint64, cells int) {
	cs.frame++
	// The counter wraps after years. A cell that was idle all that time must not look current.
	if cs.frame == 0 {
		clear(cs.latest)
		cs.frame++
	}
	if more := cells - len(cs.latest); more > 0 {
		cs.latest = append(cs.latest, make([]latestChunk, more)...)
	}
	cs.tick = now
	cs.bits.Reset()
	clear(cs.coded)
	clear(cs.origins)
	cs.coded = cs.coded[:0]
	cs.origins = cs.origins[:0]
	cs.componentBits = nil
}

// findChunk returns the index of a cached chunk that brings one of a viewer's slots from base to
// the cell's newest records, or -1.
func (s *sender) findChunk(v *viewer, slot int, base *snapshot) int32 {
	cs := &s.chunks
	latest := cs.latest[v.cells[slot]]
	if latest.frame != cs.frame {
		return -1
	}
	i := latest.chunk
	for ; i >= 0; i = cs.coded[i].older {
		ch := &cs.coded[i]
		if ch.base != base {
			continue
		}
		if ch.firstOrigin == ch.endOrigin ||
			s.hasOrigins(v, slot, cs.origins[ch.firstOrigin:ch.endOrigin]) {
			break
		}
	}
	return i
}

// hasOrigins reports whether a viewer has the same neighbouring snapshots that a chunk was encoded
// with.
func (s *sender) hasOrigins(v *viewer, slot int, origins []origin) bool {
	for _, o := range origins {
		if o.held != nil && v.baseline[slot+o.slots] != o.held ||
			o.held == nil && s.neighbour(v, slot, o) != nil {
			return false
		}
	}
	return true
}

// neighbour returns the viewer's snapshot of the sector at an offset from a slot. It returns nil if
// the neighbouring slot holds some other sector, as it does at the edge of the view.
func (s *sender) neighbour(v *viewer, slot int, o origin) *snapshot {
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

// encodeChunk encodes and caches the chunk that findChunk did not find, and returns its index.
func (s *sender) encodeChunk(v *viewer, slot int, base *snapshot) int32 {
	cs := &s.chunks
	h := &s.cells.heads[v.cells[slot]]
	latest := &cs.latest[v.cells[slot]]
	if latest.frame != cs.frame {
		*latest = latestChunk{chunk: -1, frame: cs.frame}
	}
	if cs.counts != nil {
		cs.bits.ComponentBits = make([]int, len(cs.counts.Components))
		cs.componentBits = append(cs.componentBits, cs.bits.ComponentBits)
	}
	first := len(cs.origins)
	// neighbours records each cell that the encoder consults as one of the chunk's origins.
	neighbours := func(offset tick.Sector) wire.Records {
		index := s.layout.Neighbour(slot, offset)
		if index < 0 {
			return wire.Records{}
		}
		o := origin{offset: offset, slots: index - slot}
		o.held = s.neighbour(v, slot, o)
		if !slices.Contains(cs.origins[first:], o) {
			cs.origins = append(cs.origins, o)
		}
		return o.held.list()
	}
	span, differs := cs.codec.WriteChunk(&cs.bits, cs.tick, base.list(), h.newest.list(), neighbours)
	cs.coded = append(cs.coded, chunk{
		base:        base,
		span:        span,
		firstOrigin: int32(first),
		endOrigin:   int32(len(cs.origins)),
		older:       latest.chunk,
		differs:     differs,
	})
	latest.chunk = int32(len(cs.coded) - 1)
	return latest.chunk
}
