package replicate

import (
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// Scale adds up the frames that a stream sends, over all of its viewers.
type Scale struct {
	Components []int // bits, by the manifest's component
	Frames     int   // bits, with those above
}

// Weigh is Flush, and adds what it sends to a scale. Flush pays for none of this.
func (s *Stream) Weigh(now time.Time, scale *Scale) {
	if scale.Components == nil {
		scale.Components = make([]int, len(s.manifest.Components))
	}
	unweighed := make([][]int, len(s.chunks.coded)-len(s.chunks.tallies)) // by an earlier Flush of this frame
	s.chunks.scale, s.chunks.tallies = scale, append(s.chunks.tallies, unweighed...)
	s.Flush(now)
	s.chunks.scale, s.chunks.bits.Tally = nil, nil
}

// add counts a chunk that goes to one more viewer.
func (s *Scale) add(chunk wire.Span, tally []int) {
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
