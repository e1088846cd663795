package session

import "github.com/orrery/orrery/internal/engine/prefetch"

// List implements prefetch.Lister. It adds the memory that sending a frame touches.
func (v *Visit) List(l *prefetch.List) {
	s := v.session
	prefetch.Add(l, v)
	prefetch.Add(l, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conn; c != nil {
		prefetch.Add(l, c)
		prefetch.Add(l, &c.validator.Counters)
		c.flow.pacer.List(l)
		l.Ask(c.Socket)
	}
}
