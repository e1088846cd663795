package session

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/ingress"
	"github.com/orrery/orrery/internal/net/wire"
)

// Socket is a connection's transport. None of its methods may block, or call back.
type Socket interface {
	Send(message []byte)
	// Allow lets that many bytes more than usual wait for the client. It comes before the parts of a
	// long update.
	Allow(bytes int)
	// Clogged reports whether what is sent is piling up.
	Clogged() bool
	// Close sends a goodbye, and ends the connection.
	Close(goodbye *wire.Goodbye)
}

// DatagramSocket is a connection that also has datagrams.
type DatagramSocket interface {
	Socket
	datagramSender
}

// Conn is one connection of a client. Any goroutine may use it.
type Conn struct {
	Socket Socket
	// SendsWaiting has a client that waits for its welcome told so every second. A client of a cluster
	// needs that, since it soon gives up on a silent node. It is set before the first message.
	SendsWaiting bool

	mu          sync.Mutex
	validator   *ingress.Validator
	ending      bool      // An event has asked for the connection to end, so no more is read.
	lastWaiting time.Time // When the hello came, or the last "waiting" was sent.
	helloNumber uint64

	session atomic.Pointer[Session] // It is nil until the welcome.
	closed  atomic.Bool
	flow    flow // The session's lock guards it.
}

// lastHello numbers hellos in the order in which they came.
var lastHello atomic.Uint64

// Event is what a connection's owner must act on. Any part may be empty.
type Event struct {
	Hello   *wire.Hello   // The client wants to log in.
	Refused *wire.Refused // A message was refused, and the client has been told.
	Goodbye *wire.Goodbye // The connection is to be dropped. Its code is wire.Left if the player quit.
}

// NewConn follows the opening of a socket.
func NewConn(socket Socket, game string, manifest *schema.Manifest, now time.Time) *Conn {
	c := &Conn{Socket: socket, validator: ingress.New(game, manifest, now)}
	c.flow.datagrams, _ = socket.(datagramSender)
	return c
}

// Receive takes a client's message.
func (c *Conn) Receive(message []byte, now time.Time) Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished() {
		return Event{}
	}
	return c.apply(c.validator.Receive(message, now), now)
}

// ReceiveDatagram takes a client's datagram.
func (c *Conn) ReceiveDatagram(datagram []byte, now time.Time) (event Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished() || c.session.Load() == nil {
		return event
	}
	for decision := range c.validator.ReceiveDatagram(datagram, now) {
		latest := c.apply(decision, now)
		event.Refused = cmp.Or(latest.Refused, event.Refused)
		event.Goodbye = latest.Goodbye
		if event.Goodbye != nil {
			break
		}
	}
	return event
}

// Check takes the passing of time, a few times a second.
func (c *Conn) Check(now time.Time) Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished() {
		return Event{}
	}
	if s := c.session.Load(); s != nil {
		s.check(c, now)
	} else if c.SendsWaiting && c.helloNumber != 0 && now.Sub(c.lastWaiting) >= Heartbeat {
		c.lastWaiting = now
		c.Socket.Send(wire.Waiting())
		c.validator.ExcuseSilence(now)
	}
	return c.apply(c.validator.Check(now, c.Socket.Clogged()), now)
}

// Close sends a goodbye and ends the connection, unless it is closed already. A nil goodbye means
// that the socket has ended by itself.
func (c *Conn) Close(goodbye *wire.Goodbye) {
	wasClosed := c.closed.Swap(true)
	if !wasClosed && goodbye != nil {
		c.Socket.Close(goodbye)
	}
}

// Closed reports whether Close has been called.
func (c *Conn) Closed() bool { return c.closed.Load() }

// OlderThan reports whether this connection's hello came before another's. Both have had theirs.
func (c *Conn) OlderThan(other *Conn) bool { return c.helloNumber < other.helloNumber }

func (c *Conn) finished() bool { return c.ending || c.closed.Load() }

// apply carries out what the validator has decided, and returns what is left for the owner to do.
func (c *Conn) apply(decision ingress.Decision, now time.Time) Event {
	event := Event{Hello: decision.Hello, Refused: decision.Refused, Goodbye: decision.Goodbye}
	if decision.Leave && event.Goodbye == nil {
		event.Goodbye = wire.NewGoodbye(wire.Left, "the player has left")
	}
	c.ending = event.Goodbye != nil
	if decision.Hello != nil {
		c.helloNumber = lastHello.Add(1)
		c.lastWaiting = now
	}
	s := c.session.Load()
	if s != nil && decision.Ack != (wire.Acknowledgement{}) {
		s.acknowledge(c, decision.Ack, now)
	}
	for _, act := range decision.Acts {
		if refused := c.post(s, act); refused != nil {
			event.Refused = refused
			c.refuse(s, refused)
		}
	}
	if decision.Refused != nil {
		c.refuse(s, decision.Refused)
	}
	return event
}

// post hands an act to the session, which is nil before the welcome. It returns a refusal or nil.
func (c *Conn) post(s *Session, act ingress.Act) *wire.Refused {
	switch {
	case s == nil && act.Kind != tick.Release:
		return &wire.Refused{Code: wire.Stale, Reason: "it came before the welcome"}
	case s != nil && !s.post(c, act):
		return c.validator.InboxFull(act.Act)
	}
	return nil
}

func (c *Conn) refuse(s *Session, refused *wire.Refused) {
	if s != nil && refused.Command != 0 {
		s.refuseCommand(c, refused)
	} else {
		c.Socket.Send(wire.Marshal(refused))
	}
}

// sendUpdate returns the count by which the client will acknowledge the whole update.
func (c *Conn) sendUpdate(update []byte) (count uint64) {
	if len(update) <= wire.PartSize {
		count = c.validator.Counters.CountUpdate()
		c.Socket.Send(update)
		return count
	}
	c.Socket.Allow(len(update))
	wire.Split(update, func(part []byte) {
		count = c.validator.Counters.CountPart()
		c.Socket.Send(part)
	})
	return count
}
