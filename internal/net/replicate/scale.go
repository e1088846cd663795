package replicate

import (
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// BitCounts adds up the frames that a stream sends, over all of its viewers.
type BitCounts struct {
	Components []int // bits, by the manifest's component
	Frames     int   // bits, with those above
}

// FlushAndMeasure is Flush, and adds what it sends to a scale. Flush pays for none of this.
func (s *Stream) FlushAndMeasure(now time.Time, counts *BitCounts) {
	if counts.Components == nil {
		counts.Components = make([]int, len(s.manifest.Components))
	}
	unweighed := make([][]int, len(s.chunks.coded)-len(s.chunks.componentBits)) // by an earlier Flush of this frame
	s.chunks.counts, s.chunks.componentBits = counts, append(s.chunks.componentBits, unweighed...)
	s.Flush(now)
	s.chunks.counts, s.chunks.bits.ComponentBits = nil, nil
}

// add counts a chunk that goes to one more viewer.
func (s *BitCounts) add(chunk wire.Span, tally []int) {
	s.Frames += chunk.Len()
	for component, bits := range tally {
		s.Components[component] += bits
	}
}

// TakeSkipped returns how many frames viewers have been spared since the last call, because they or the stream's owner
// were behind.
func (s *Stream) TakeSkipped() (frames int) {
	frames, s.skipped = s.skipped, 0
	return frames
}
