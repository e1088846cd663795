package replicate

import "github.com/orrery/orrery/internal/net/wire"

// sender encodes and sends the frames of some of a stream's viewers. It only reads the cells, and
// has chunks of its own, so the senders of one stream can run at the same time.
type sender struct {
	layout  wire.Layout
	cells   *cellTable
	viewers []*viewer // In order of entry.
	chunks  chunkCache
	skipped int // See Stream.TakeSkipped.

	// These two are scratch space.
	stale []int32
	frame wire.Frame
}

// flush sends the newest frame to each of its viewers that is ready for it.
func (s *sender) flush(frame FrameInfo) {
	for i, v := range s.viewers {
		s.prefetchAfter(i)
		epoch, acked, ready := v.client.Ready(frame)
		if epoch != v.epoch {
			v.resetEpoch(epoch)
		}
		v.acknowledge(acked)
		if ready {
			s.sendFrame(v)
		}
		v.listClientMemory()
	}
}
