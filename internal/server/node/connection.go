package node

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// cloggedBacklog is the bytes behind a socket past which its client is sent no more frames.
const cloggedBacklog = 16 << 10

// WebSocket close statuses.
const (
	statusNormal    = 1000
	statusGoingAway = 1001
	statusPolicy    = 1008
)

// connection joins a socket to its link: it is the one's transport.Receiver, and the other's seat.Socket.
type connection struct {
	node   *Node
	socket transport.Conn
	link   *players.Link
	from   netip.Addr
	life   context.Context // ends with the connection, or with the node
	cancel context.CancelFunc
}

// datagramSocket is a WebTransport connection as a seat.DatagramSocket.
type datagramSocket struct {
	*connection
	datagrams transport.DatagramConn
}

func (s datagramSocket) SendDatagram(datagram []byte) {
	s.node.countSent(len(datagram))
	s.datagrams.SendDatagram(datagram)
}

func (n *Node) accept(socket transport.Conn, from netip.Addr) *connection {
	c := &connection{node: n, socket: socket, from: from}
	if datagrams, ok := socket.(transport.DatagramConn); ok {
		c.link = n.directory.NewLink(datagramSocket{c, datagrams})
		c.link.Socket = c // which errands hand back
	} else {
		c.link = n.directory.NewLink(c)
	}
	c.life, c.cancel = context.WithCancel(n.life)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.connections[c] = struct{}{}
	return c
}

func (c *connection) Receive(message []byte) {
	c.node.countReceived(len(message))
	c.take(c.link.Receive(message, time.Now()))
}

func (c *connection) ReceiveDatagram(datagram []byte) {
	c.node.countReceived(len(datagram))
	c.take(c.link.ReceiveDatagram(datagram, time.Now()))
}

func (c *connection) take(news players.News) {
	if news.Goodbye != nil && news.Refused == nil {
		c.node.countRefusal(news.Goodbye.Code, news.Goodbye.Reason)
	}
	c.heed(news)
}

func (c *connection) heed(news players.News) {
	n := c.node
	if news.Refused != nil {
		n.countRefusal(news.Refused.Code, news.Refused.Reason)
	}
	switch {
	case news.Goodbye != nil:
		c.drop(news.Goodbye, false)
	case news.Leave:
		c.drop(wire.NewGoodbye(wire.Left, "the player has left"), true)
	case news.Hello != nil:
		go n.login(c, news.Hello)
	}
}

func (c *connection) drop(goodbye *wire.Goodbye, quit bool) {
	c.node.mu.Lock()
	defer c.node.mu.Unlock()
	c.node.directory.Drop(c.link, goodbye, quit)
}

func (c *connection) Closed(cause error) {
	n := c.node
	switch {
	case errors.Is(cause, transport.ErrTooLarge):
		n.countRefusal(wire.Range, cause.Error())
	case errors.Is(cause, transport.ErrProtocol):
		n.countRefusal(wire.Malformed, cause.Error())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.directory.Drop(c.link, nil, false)
	c.cancel()
	n.limits.Disconnect(c.from)
	delete(n.connections, c)
}

func (c *connection) Send(message []byte) {
	c.node.countSent(len(message))
	c.socket.Send(message)
}

func (c *connection) Allow(bytes int) { c.socket.Allow(bytes) }

func (c *connection) Clogged() bool { return c.socket.Backlog() > cloggedBacklog }

func (c *connection) Close(goodbye *wire.Goodbye) {
	status := statusPolicy
	switch goodbye.Code {
	case wire.Shutdown:
		status = statusGoingAway
	case wire.Closed, wire.Left, wire.Moved:
		status = statusNormal
	case wire.Malformed, wire.Range, wire.Stale, wire.Flood, wire.Protocol, wire.Timeout, wire.Slow:
		if goodbye.Reason != players.Superseded {
			c.node.log.Limited(slog.LevelInfo, "disconnected a client", string(goodbye.Code), "code", goodbye.Code, "reason", goodbye.Reason, "address", c.from)
		}
	}
	c.socket.Send(wire.Marshal(goodbye))
	c.socket.Close(status, goodbye.Reason)
	c.cancel()
}
