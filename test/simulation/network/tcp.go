package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"
)

// window is how many bytes may be unread before a writer waits. It is small, so that a stall reaches the writer.
const window = 2 << 10

var (
	errRefused = errors.New("connection refused")
	errReset   = errors.New("connection reset by peer")
)

type listener struct {
	address netip.AddrPort
	host    *Host
	waiting []*conn
	signal
}

// Listen takes TCP connections at a port.
func (h *Host) Listen(port uint16) net.Listener {
	h.listeners[port] = &listener{address: netip.AddrPortFrom(h.Addr, port), host: h}
	return h.listeners[port]
}

func (l *listener) Accept() (net.Conn, error) {
	for ; len(l.waiting) == 0; l.wait() {
		if l.host.listeners[l.address.Port()] != l {
			return nil, net.ErrClosed
		}
	}
	c := l.waiting[0]
	l.waiting = l.waiting[1:]
	return c, nil
}

func (l *listener) Close() error {
	delete(l.host.listeners, l.address.Port())
	l.raise()
	return nil
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.address) }

// Dial is net.Dialer's DialContext, for TCP.
func (h *Host) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	for wait := 2 * h.Delay; ; wait = time.Second {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if peer := h.network.hosts[to.Addr()]; peer != nil && !peer.dead && !h.dead && passed(h.openAt(peer)) && passed(peer.openAt(h)) {
			return h.connect(peer, to)
		}
	}
}

func (h *Host) connect(peer *Host, to netip.AddrPort) (net.Conn, error) {
	l := peer.listeners[to.Port()]
	if l == nil {
		return nil, errRefused
	}
	near, far := &conn{host: h, address: h.nextPort()}, &conn{host: peer, address: to}
	near.peer, far.peer = far, near
	h.conns, peer.conns, l.waiting = append(h.conns, near), append(peer.conns, far), append(l.waiting, far)
	l.raise()
	return near, nil
}

// conn is one end of a TCP connection.
type conn struct {
	host    *Host
	address netip.AddrPort
	peer    *conn

	incoming        []segment // in order
	unread          int
	failure         error // of all reading and writing
	readBy, writeBy time.Time
	readable        signal
	writable        signal
}

type segment struct {
	data []byte // nil ends the stream
	at   time.Time
}

func (c *conn) Read(p []byte) (int, error) {
	for {
		var next time.Time
		switch {
		case c.failure != nil:
			return 0, c.failure
		case passed(c.readBy):
			return 0, os.ErrDeadlineExceeded
		case len(c.incoming) > 0:
			next = c.incoming[0].at
			if passed(next) {
				return c.take(p)
			}
		}
		c.readable.wait(next, c.readBy)
	}
}

func (c *conn) take(p []byte) (int, error) {
	first := &c.incoming[0]
	if first.data == nil {
		return 0, io.EOF
	}
	n := copy(p, first.data)
	first.data, c.unread = first.data[n:], c.unread-n
	if len(first.data) == 0 {
		c.incoming = c.incoming[1:]
	}
	c.peer.writable.raise()
	return n, nil
}

func (c *conn) Write(p []byte) (int, error) {
	for ; ; c.writable.wait(c.writeBy) {
		switch {
		case c.failure != nil:
			return 0, c.failure
		case passed(c.writeBy):
			return 0, os.ErrDeadlineExceeded
		case len(p) == 0:
			return 0, nil
		case c.peer.unread < window:
			c.host.network.Sent(c.host, c.peer.host, p)
			c.send(slices.Clone(p))
			return len(p), nil
		case c.peer.failure != nil:
			return 0, errReset
		}
		c.host.network.Note("full socket")
	}
}

func (c *conn) send(data []byte) {
	from, to := c.host, c.peer.host
	c.peer.unread += len(data)
	if from.dead {
		return
	}
	at := from.openAt(to).Add(from.latency(to))
	if from.unlucky(to, "lost segment") {
		at = at.Add(retransmission)
	}
	c.peer.incoming = append(c.peer.incoming, segment{data, at})
	if len(c.peer.incoming) == 1 {
		c.peer.readable.raise()
	}
}

func (c *conn) Close() error {
	if c.failure == nil {
		c.send(nil)
	}
	c.fail(net.ErrClosed)
	c.peer.writable.raise()
	return nil
}

func (c *conn) reset() {
	if c.failure == nil {
		c.fail(errReset)
		c.peer.fail(errReset)
	} else if c.host.dead { // its peer has not heard of the close
		c.peer.fail(errReset)
	}
}

func (c *conn) fail(err error) {
	c.failure = err
	c.readable.raise()
	c.writable.raise()
}

func (c *conn) LocalAddr() net.Addr  { return net.TCPAddrFromAddrPort(c.address) }
func (c *conn) RemoteAddr() net.Addr { return c.peer.LocalAddr() }

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.readBy = t
	c.readable.raise()
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.writeBy = t
	c.writable.raise()
	return nil
}
