package seat

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/gate"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// Socket is a connection's transport. None of its methods may block, or call back.
type Socket interface {
	Send(message []byte)
	// Clogged reports whether what is sent is piling up.
	Clogged() bool
	// Close sends a goodbye, and ends the connection.
	Close(goodbye *wire.Goodbye)
}

// Link is one connection. Any goroutine may use it, without the directory's lock.
type Link struct {
	Socket Socket

	mu   sync.Mutex // is taken before a session's
	gate *gate.Gate

	number  uint64 // of its hello, among all
	hellos  *atomic.Uint64
	session atomic.Pointer[session]
	closed  atomic.Bool

	seat *seat // the directory's
}

// News is what a link's owner must act on. With Leave or Goodbye, that is by calling Directory.Drop.
type News struct {
	Hello   *wire.Hello
	Refused *wire.Refused // the client has been told
	Leave   bool
	Goodbye *wire.Goodbye
}

// NewLink makes the link of a connection that has just opened. It needs no lock.
func (d *Directory) NewLink(socket Socket) *Link {
	return &Link{Socket: socket, gate: gate.New(d.rules.Name, &d.rules.Manifest, d.shell.Now()), hellos: &d.hellos}
}

// Receive takes a client's message.
func (l *Link) Receive(message []byte, now time.Time) News {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return News{}
	}
	return l.obey(l.gate.Receive(message, now))
}

// Check takes the passing of time, a few times a second.
func (l *Link) Check(now time.Time) News {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return News{}
	}
	if s := l.session.Load(); s != nil {
		s.tend(l, now)
	}
	return l.obey(l.gate.Check(now, l.Socket.Clogged()))
}

func (l *Link) obey(verdict gate.Verdict) News {
	news, s := News{verdict.Hello, verdict.Refused, verdict.Leave, verdict.Goodbye}, l.session.Load()
	if verdict.Hello != nil {
		l.number = l.hellos.Add(1)
	}
	for _, act := range verdict.Acts {
		if s == nil && act.Verb != tick.Release {
			news.Refused = &wire.Refused{Code: wire.Stale, Reason: "it came before the welcome"}
			l.refuse(s, news.Refused)
		} else if s != nil && !s.post(l, act) {
			news.Refused = l.gate.Bounce(act.Act)
			l.refuse(s, news.Refused)
		}
	}
	if verdict.Refused != nil {
		l.refuse(s, verdict.Refused)
	}
	return news
}

func (l *Link) refuse(s *session, refused *wire.Refused) {
	if s != nil && refused.Command != 0 {
		s.refuse(l, refused)
	} else {
		l.Socket.Send(wire.Marshal(refused))
	}
}

// close says goodbye, unless one has been said. With nil, the connection has ended by itself.
func (l *Link) close(goodbye *wire.Goodbye) {
	if !l.closed.Swap(true) && goodbye != nil {
		l.Socket.Close(goodbye)
	}
}
