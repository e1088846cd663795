package players

import "github.com/orrery/orrery/internal/engine/warm"

// List adds what sending a frame is likely to touch.
func (st *stay) List(l *warm.List) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	warm.Add(l, st)
	warm.Add(l, s)
	if s.link != nil {
		warm.Add(l, s.link)
		warm.Add(l, &s.link.gate.Window)
		s.link.flow.pace.List(l)
		l.Ask(s.link.Socket)
	}
}

// List adds what receiving an input is likely to touch.
func (l *Link) List(list *warm.List) {
	l.mu.Lock()
	defer l.mu.Unlock()
	warm.Add(list, l)
	l.gate.List(list)
	s := l.session.Load()
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	warm.Add(list, s)
	l.flow.pace.List(list)
	if s.stay != nil {
		warm.Add(list, &s.stay.mailbox)
		warm.Add(list, s.stay.mailbox)
		s.stay.inbox.List(list)
	}
}
