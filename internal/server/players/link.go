package players

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/ingress"
	"github.com/orrery/orrery/internal/net/wire"
)

// Socket is a connection's transport. None of its methods may block, or call back.
type Socket interface {
	Send(message []byte)
	// Allow lets that many bytes more than usual wait for the client. It comes before the parts of a long update.
	Allow(bytes int)
	// Clogged reports whether what is sent is piling up.
	Clogged() bool
	// Close sends a goodbye, and ends the connection.
	Close(goodbye *wire.Goodbye)
}

// DatagramSocket is a connection that also has datagrams.
type DatagramSocket interface {
	Socket
	// SendDatagram may lose the datagram, and does not keep it.
	SendDatagram(datagram []byte)
}

// Link is one connection. Any goroutine may use it, without the directory's lock.
type Link struct {
	Socket Socket

	mu   sync.Mutex // is taken before a session's
	gate *ingress.Validator
	// In a cluster, where a client soon gives up on a silent node, one that waits for its welcome is told so.
	reassures bool
	reassured time.Time // or when its hello came; zero before that

	number  uint64 // of its hello, among all
	hellos  *atomic.Uint64
	session atomic.Pointer[session]
	closed  atomic.Bool

	flow flow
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
	l := &Link{Socket: socket, gate: ingress.New(d.rules.Name, &d.rules.Manifest, d.shell.Now()), hellos: &d.hellos, reassures: d.carrier != nil}
	l.flow.datagrams, _ = socket.(DatagramSocket)
	return l
}

// Receive takes a client's message.
func (l *Link) Receive(message []byte, now time.Time) News {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return News{}
	}
	return l.obey(l.gate.Receive(message, now), now)
}

// ReceiveDatagram takes a client's datagram.
func (l *Link) ReceiveDatagram(datagram []byte, now time.Time) (news News) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() || l.session.Load() == nil {
		return news
	}
	for verdict := range l.gate.ReceiveDatagram(datagram, now) {
		latest := l.obey(verdict, now)
		news.Refused, news.Goodbye = cmp.Or(latest.Refused, news.Refused), latest.Goodbye
		if news.Goodbye != nil {
			break
		}
	}
	return news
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
	} else if l.reassures && !l.reassured.IsZero() && now.Sub(l.reassured) >= heartbeat {
		l.reassured = now
		l.Socket.Send(wire.Waiting())
	}
	return l.obey(l.gate.Check(now, l.Socket.Clogged()), now)
}

func (l *Link) obey(verdict ingress.Decision, now time.Time) News {
	news, s := News{verdict.Hello, verdict.Refused, verdict.Leave, verdict.Goodbye}, l.session.Load()
	if verdict.Hello != nil {
		l.number, l.reassured = l.hellos.Add(1), now
	}
	if s != nil && verdict.Ack != (wire.Acknowledgement{}) {
		s.hear(l, verdict.Ack, now)
	}
	for _, act := range verdict.Acts {
		if s == nil && act.Kind != tick.Release {
			news.Refused = &wire.Refused{Code: wire.Stale, Reason: "it came before the welcome"}
			l.refuse(s, news.Refused)
		} else if s != nil && !s.post(l, act) {
			if refused := l.gate.InboxFull(act.Act); refused != nil {
				news.Refused = refused
				l.refuse(s, refused)
			}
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

// sendUpdate returns the count by which the client will acknowledge the whole update.
func (l *Link) sendUpdate(update []byte) (count uint64) {
	if len(update) <= wire.PartSize {
		count = l.gate.Counters.CountUpdate()
		l.Socket.Send(update)
		return count
	}
	l.Socket.Allow(len(update))
	wire.Split(update, func(part []byte) {
		count = l.gate.Counters.CountPart()
		l.Socket.Send(part)
	})
	return count
}

// close says goodbye, unless one has been said. With nil, the connection has ended by itself.
func (l *Link) close(goodbye *wire.Goodbye) {
	if !l.closed.Swap(true) && goodbye != nil {
		l.Socket.Close(goodbye)
	}
}
