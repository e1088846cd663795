package network

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"
)

// latest is how much later than it should a late datagram may come.
const latest = 300 * time.Millisecond

type socket struct {
	host     *Host
	address  netip.AddrPort
	incoming []datagram // in order of arrival
	closed   bool
	readBy   time.Time
	signal
}

type datagram struct {
	segment
	from netip.AddrPort
}

// ListenUDP opens a socket at a port, or with 0 at any.
func (h *Host) ListenUDP(port uint16) net.PacketConn {
	s := &socket{host: h, address: netip.AddrPortFrom(h.Addr, port)}
	if port == 0 {
		s.address = h.nextPort()
	}
	h.sockets[s.address.Port()] = s
	return s
}

func (s *socket) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		var next datagram
		switch {
		case s.closed:
			return 0, nil, net.ErrClosed
		case passed(s.readBy):
			return 0, nil, os.ErrDeadlineExceeded
		case len(s.incoming) > 0:
			next = s.incoming[0]
			if passed(next.at) {
				s.incoming = s.incoming[1:]
				return copy(p, next.data), net.UDPAddrFromAddrPort(next.from), nil
			}
		}
		s.wait(next.at, s.readBy)
	}
}

func (s *socket) WriteTo(p []byte, address net.Addr) (int, error) {
	if s.closed {
		return 0, net.ErrClosed
	}
	from, target := s.host, address.(*net.UDPAddr).AddrPort()
	to := from.network.hosts[target.Addr().Unmap()]
	from.network.Sent(from, to, p)
	if to == nil || to.sockets[target.Port()] == nil || from.dead || to.dead || !passed(from.openAt(to)) || from.unlucky(to, "lost datagram") {
		return len(p), nil
	}
	for again := true; again; again = from.unlucky(to, "doubled datagram") {
		at := time.Now().Add(from.latency(to))
		if from.unlucky(to, "late datagram") {
			at = at.Add(rand.N(latest))
		}
		to.sockets[target.Port()].receive(datagram{segment{slices.Clone(p), at}, s.address})
	}
	return len(p), nil
}

func (s *socket) receive(d datagram) {
	place, _ := slices.BinarySearchFunc(s.incoming, d.at, func(d datagram, at time.Time) int { return d.at.Compare(at) })
	s.incoming = slices.Insert(s.incoming, place, d)
	if place == 0 {
		s.raise()
	}
}

func (s *socket) Close() error {
	s.closed = true
	delete(s.host.sockets, s.address.Port())
	s.raise()
	return nil
}

func (s *socket) LocalAddr() net.Addr { return net.UDPAddrFromAddrPort(s.address) }

func (s *socket) SetReadDeadline(t time.Time) error {
	s.readBy = t
	s.raise()
	return nil
}

func (s *socket) SetDeadline(t time.Time) error    { return s.SetReadDeadline(t) }
func (s *socket) SetWriteDeadline(time.Time) error { return nil }

// QUIC complains on standard error of a socket that lacks these.
func (s *socket) SetReadBuffer(int) error  { return nil }
func (s *socket) SetWriteBuffer(int) error { return nil }
