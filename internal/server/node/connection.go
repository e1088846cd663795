package node

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// cloggedBacklog is how many bytes may wait behind a socket before its client is sent no more frames.
const cloggedBacklog = 16 << 10

// The close statuses of WebSocket.
const (
	statusNormal    = 1000
	statusGoingAway = 1001
	statusPolicy    = 1008
)

// connection joins a transport.Conn to a session.Conn. It is the transport.Receiver of the first, and
// the session.Socket of the second. The socket loop calls it, so it never takes the directory's lock.
type connection struct {
	node    *Node
	socket  transport.Conn
	conn    *session.Conn
	traffic traffic
	from    netip.Addr
	ctx     context.Context // It ends with the connection, or at a shutdown.
	cancel  context.CancelFunc
	choice  datagramChoice
}

// datagramSocket is a connection that also has datagrams, as a session.DatagramSocket.
type datagramSocket struct {
	*connection
	datagrams transport.DatagramConn
}

func (s datagramSocket) SendDatagram(datagram []byte) {
	s.traffic.sent.Add(int64(len(datagram)))
	s.datagrams.SendDatagram(datagram)
}

// connect turns a request into a connection, of whichever transport the request asks for.
func (n *Node) connect(w http.ResponseWriter, r *http.Request, from netip.Addr) {
	overUDP := transport.IsWebTransport(r)
	if ticket := r.URL.Query().Get("ticket"); overUDP && ticket != "" {
		n.openPath(w, r, ticket)
		return
	}
	if status, err := n.admit(from, overUDP); err != nil {
		n.countRefusal(wire.Busy, err.Error())
		http.Error(w, err.Error(), status)
		return
	}
	var endpoint *wire.Endpoint
	if !overUDP {
		endpoint = n.http.LocateWebTransport(r)
	}
	accepted := false
	_ = n.transport.Upgrade(w, r, func(socket transport.Conn) transport.Receiver { // It answers a bad request itself.
		accepted = true
		return n.accept(socket, from, endpoint)
	})
	if !accepted {
		n.connections.unreserve(from)
	}
}

// admit counts a connection against the limits, or returns the HTTP status with which to refuse it.
func (n *Node) admit(from netip.Addr, overUDP bool) (status int, err error) {
	if overUDP && n.datagrams.full.Load() {
		n.Log.Limited(slog.LevelWarn, "refused a client that insists on WebTransport, since the CPU is saturated", "",
			"address", from)
		return http.StatusServiceUnavailable, errors.New("the server has no CPU to spare for WebTransport; use WebSocket")
	}
	limits := n.connections.limiter.LimitOptions
	if err := n.connections.checkFull(); err != nil {
		n.Log.Limited(slog.LevelWarn, "refused a connection, since the server is full; raise --max-connections", "",
			"address", from, "limit", limits.MaxConnections)
		return http.StatusServiceUnavailable, err
	}
	if err := n.connections.reserve(from); err != nil {
		n.logAddressLimit("connection", from, "--connections-per-address", limits.ConnectionsPerAddress)
		return http.StatusTooManyRequests, err
	}
	return http.StatusOK, nil
}

func (n *Node) accept(socket transport.Conn, from netip.Addr, endpoint *wire.Endpoint) *connection {
	c := &connection{node: n, socket: socket, from: from}
	c.choice.endpoint = endpoint
	c.ctx, c.cancel = context.WithCancel(n.Serving)
	if datagrams, ok := socket.(transport.DatagramConn); ok {
		c.conn = n.Directory.NewConn(datagramSocket{c, datagrams})
		c.conn.Socket = c // NewConn has kept the wrapper for datagrams. All else needs only the connection.
	} else {
		c.conn = n.Directory.NewConn(c)
	}
	n.connections.add(c)
	return c
}

// Receive implements transport.Receiver.
func (c *connection) Receive(message []byte) {
	c.traffic.received.Add(int64(len(message)))
	c.handleReceived(c.conn.Receive(message, time.Now()))
}

// ReceiveDatagram implements transport.DatagramReceiver.
func (c *connection) ReceiveDatagram(datagram []byte) {
	c.traffic.received.Add(int64(len(datagram)))
	c.handleReceived(c.conn.ReceiveDatagram(datagram, time.Now()))
}

// handleReceived is handle for a client's message. A message that ends its connection counts as refused.
func (c *connection) handleReceived(event session.Event) {
	if goodbye := event.Goodbye; goodbye != nil && goodbye.Code != wire.Left && event.Refused == nil {
		c.node.countRefusal(goodbye.Code, goodbye.Reason)
	}
	c.handle(event)
}

func (c *connection) handle(event session.Event) {
	if event.Refused != nil {
		c.node.countRefusal(event.Refused.Code, event.Refused.Reason)
	}
	switch {
	case event.Goodbye != nil:
		c.node.dropSoon(c, event.Goodbye)
	case event.Hello != nil:
		c.choice.accepted.Store(event.Hello.Datagrams)
		go c.node.login(c, event.Hello)
	}
}

// Closed implements transport.Receiver.
func (c *connection) Closed(cause error) {
	n := c.node
	n.countViolation(cause)
	n.dropSoon(c, nil)
	n.meter.collect(&c.traffic)
	n.connections.remove(c)
	c.cancel()
}

// countViolation counts a refusal, if a socket was closed because its client broke the rules.
func (n *Node) countViolation(cause error) {
	switch {
	case errors.Is(cause, transport.ErrTooLarge):
		n.countRefusal(wire.Range, cause.Error())
	case errors.Is(cause, transport.ErrProtocol):
		n.countRefusal(wire.Malformed, cause.Error())
	}
}

// Context implements core.LiveSocket.
func (c *connection) Context() context.Context { return c.ctx }

// Send implements session.Socket.
func (c *connection) Send(message []byte) {
	c.traffic.sent.Add(int64(len(message)))
	c.socket.Send(message)
}

// List implements prefetch.Lister.
func (c *connection) List(l *prefetch.List) {
	prefetch.Add(l, c)
	l.Ask(c.socket)
}

// Allow implements session.Socket.
func (c *connection) Allow(bytes int) { c.socket.Allow(bytes) }

// Clogged implements session.Socket.
func (c *connection) Clogged() bool { return c.socket.Backlog() > cloggedBacklog }

// Close implements session.Socket.
func (c *connection) Close(goodbye *wire.Goodbye) {
	status := statusPolicy
	switch goodbye.Code {
	case wire.Shutdown:
		status = statusGoingAway
	case wire.Closed, wire.Left, wire.Moved:
		status = statusNormal
	case wire.Malformed, wire.Range, wire.Stale, wire.Flood, wire.Protocol, wire.Timeout, wire.Slow:
		if goodbye.Reason != players.Superseded {
			c.node.Log.Limited(slog.LevelInfo, "disconnected a client", string(goodbye.Code),
				"code", goodbye.Code, "reason", goodbye.Reason, "address", c.from)
		}
	}
	c.socket.Send(wire.Marshal(goodbye))
	c.socket.Close(status, goodbye.Reason)
	c.cancel()
}
