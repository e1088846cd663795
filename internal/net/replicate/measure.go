package replicate

import (
	"time"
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
	frame := s.frameInfo(now)
	senders := s.shared.senders
	if len(senders) == 0 {
		s.sender.flushAndMeasure(frame, counts)
		return
	}
	parts := make([]BitCounts, len(senders))
	s.shared.workers.Parallel(len(senders), func(i int) {
		parts[i].Components = make([]int, len(counts.Components))
		senders[i].flushAndMeasure(frame, &parts[i])
	})
	for _, part := range parts {
		counts.add(part.Frames, part.Components)
	}
}

func (s *sender) flushAndMeasure(frame FrameInfo, counts *BitCounts) {
	// Chunks that an earlier Flush of this frame encoded have no counts by component.
	unmeasured := make([][]int, len(s.chunks.coded)-len(s.chunks.componentBits))
	s.chunks.componentBits = append(s.chunks.componentBits, unmeasured...)
	s.chunks.counts = counts
	s.flush(frame)
	s.chunks.counts = nil
	s.chunks.bits.ComponentBits = nil
}

// add counts the bits of some chunks, and the tally of those bits by component.
func (s *BitCounts) add(total int, tally []int) {
	s.Frames += total
	for component, bits := range tally {
		s.Components[component] += bits
	}
}

// TakeSkipped returns how many frames were not sent to viewers since the last call, because the
// viewer or the stream's owner was behind.
func (s *Stream) TakeSkipped() (frames int) {
	frames, s.sender.skipped = s.sender.skipped, 0
	for _, sender := range s.shared.senders {
		frames += sender.skipped
		sender.skipped = 0
	}
	return frames
}
