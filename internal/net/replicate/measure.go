package replicate

import (
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// BitCounts adds up the size of the frames that a stream sends to all of its viewers.
type BitCounts struct {
	Components []int // The bits of each component, indexed as in the manifest.
	Frames     int   // The bits of whole chunks, which include the components.
}

// FlushAndMeasure is like Flush, and also adds what it sends to counts.
func (s *Stream) FlushAndMeasure(now time.Time, counts *BitCounts) {
	if counts.Components == nil {
		counts.Components = make([]int, len(s.manifest.Components))
	}
	// Chunks that an earlier Flush of this frame encoded have no counts by component.
	unmeasured := make([][]int, len(s.chunks.coded)-len(s.chunks.componentBits))
	s.chunks.componentBits = append(s.chunks.componentBits, unmeasured...)
	s.chunks.counts = counts
	s.Flush(now)
	s.chunks.counts = nil
	s.chunks.bits.ComponentBits = nil
}

// add counts a chunk that goes to one more viewer.
func (s *BitCounts) add(chunk wire.Span, tally []int) {
	s.Frames += chunk.Len()
	for component, bits := range tally {
		s.Components[component] += bits
	}
}

// TakeSkipped returns how many frames were not sent to viewers since the last call, because the
// viewer or the stream's owner was behind.
func (s *Stream) TakeSkipped() (frames int) {
	frames, s.skipped = s.skipped, 0
	return frames
}
