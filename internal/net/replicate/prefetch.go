package replicate

import "github.com/orrery/orrery/internal/engine/prefetch"

// prefetch brings what Apply and the start of Flush are likely to touch into the processor's cache.
func (s *Stream) prefetch() {
	if s.hot.Renew() {
		s.listHotMemory(&s.hot)
	}
	s.hot.Load()
}

func (s *Stream) listHotMemory(l *prefetch.List) {
	prefetch.Add(l, s)
	prefetch.AddSlice(l, s.viewers)
	for _, v := range s.viewers[:min(len(s.viewers), 3)] {
		prefetch.Add(l, v)
		prefetch.AddSlice(l, v.cells)
		prefetch.AddSlice(l, v.baseline)
	}
	prefetch.AddSlice(l, s.sender.stale[:cap(s.sender.stale)])
	prefetch.AddSlice(l, s.cells.heads)
	prefetch.Add(l, s.cells.global)
	prefetch.AddRoom(l, s.cells.global.pending)
	prefetch.AddRoom(l, s.cells.batch.found)
	prefetch.AddRoom(l, s.cells.batch.touched)
	prefetch.AddSlice(l, s.sender.chunks.latest)
	prefetch.AddRoom(l, s.sender.chunks.coded)
	s.sender.chunks.bits.AddToPrefetch(l)
	s.sender.frame.AddToPrefetch(l)
}

// prefetchAfter prefetches the two viewers after the ith, so that their memory arrives while its
// frame is built.
func (s *sender) prefetchAfter(i int) {
	next := s.viewers[i+1:]
	if len(next) > 1 {
		prefetch.Fetch(next[1])
	}
	if len(next) > 0 {
		prefetch.FetchSlice(next[0].cells)
		prefetch.FetchSlice(next[0].baseline)
	}
}
