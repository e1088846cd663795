package replicate

import "github.com/orrery/orrery/internal/engine/prefetch"

// prefetch brings what Apply and the start of Flush are likely to touch into the processor's cache.
func (s *Stream) prefetch() {
	if s.hot.Renew() {
		s.listHotMemory(&s.hot)
	}
	s.hot.Load()
	for _, v := range s.viewers[:min(len(s.viewers), 2)] {
		v.clientMemory.Fetch()
	}
}

func (s *Stream) listHotMemory(l *prefetch.List) {
	prefetch.Add(l, s)
	prefetch.AddSlice(l, s.viewers)
	for _, v := range s.viewers[:min(len(s.viewers), 3)] {
		prefetch.Add(l, v)
		prefetch.AddSlice(l, v.cells)
		prefetch.AddSlice(l, v.baseline)
		prefetch.AddSlice(l, v.clientMemory.Lines())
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

// prefetchAfter prefetches the three viewers after the ith, so that their memory arrives while its
// frame is built. The nearer a viewer is, the further its pointers are followed.
func (s *sender) prefetchAfter(i int) {
	next := s.viewers[i+1:]
	if len(next) > 2 {
		prefetch.Fetch(next[2])
	}
	if len(next) > 1 {
		prefetch.FetchSlice(next[1].clientMemory.Lines())
	}
	if len(next) > 0 {
		v := next[0]
		prefetch.FetchSlice(v.cells)
		prefetch.FetchSlice(v.baseline)
		v.clientMemory.Fetch()
	}
}

// listClientMemory now and then asks the client what sending to it touches.
func (v *viewer) listClientMemory() {
	if v.clientMemory.Renew() {
		v.clientMemory.Ask(v.client)
	}
}

// List implements prefetch.Lister.
func (p *Pacer) List(l *prefetch.List) { prefetch.AddRoom(l, p.inFlight) }
