package linksim

import (
	"bytes"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	maxPacket = 2048
	// maxUnread is how many packets may wait to be read. More are dropped, as a kernel would.
	maxUnread = 1024
)

// PacketConn routes a UDP socket through the simulated network. Closing the result closes the
// socket.
func (n *Network) PacketConn(socket net.PacketConn) net.PacketConn {
	if n == nil {
		return socket
	}
	p := &packetConn{
		PacketConn:      socket,
		unread:          make(chan packet, maxUnread),
		broken:          make(chan struct{}),
		deadlineChanged: make(chan struct{}),
	}
	p.out = startDelayQueue(n.newRandomizer(), func(pkt packet) {
		_, _ = socket.WriteTo(pkt.bytes, pkt.peer)
	})
	p.in = startDelayQueue(n.newRandomizer(), func(pkt packet) {
		select {
		case p.unread <- pkt:
		default:
		}
	})
	go p.listen()
	return p
}

type packetConn struct {
	net.PacketConn
	in, out *delayQueue
	unread  chan packet
	broken  chan struct{} // Closed when the socket can no longer be read.

	mu              sync.Mutex
	deadline        time.Time
	deadlineChanged chan struct{} // Closed and replaced when the deadline changes.
}

func (p *packetConn) listen() {
	defer close(p.broken)
	buffer := make([]byte, maxPacket)
	for {
		if n, peer, err := p.PacketConn.ReadFrom(buffer); err == nil {
			p.in.send(bytes.Clone(buffer[:n]), peer)
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (p *packetConn) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		p.mu.Lock()
		var late <-chan time.Time
		if !p.deadline.IsZero() {
			late = time.After(time.Until(p.deadline))
		}
		moved := p.deadlineChanged
		p.mu.Unlock()
		select {
		case pkt := <-p.unread:
			return copy(b, pkt.bytes), pkt.peer, nil
		case <-late:
			return 0, nil, os.ErrDeadlineExceeded
		case <-p.broken:
			return 0, nil, net.ErrClosed
		case <-moved:
		}
	}
}

func (p *packetConn) WriteTo(b []byte, peer net.Addr) (int, error) {
	p.out.send(bytes.Clone(b), peer)
	return len(b), nil
}

// Close first delivers the packets in flight, since a real network would not lose them either.
func (p *packetConn) Close() error {
	p.out.stop()
	p.in.stop()
	return p.PacketConn.Close()
}

func (p *packetConn) SetDeadline(t time.Time) error { return p.SetReadDeadline(t) }

func (p *packetConn) SetReadDeadline(t time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.deadlineChanged)
	p.deadline = t
	p.deadlineChanged = make(chan struct{})
	return nil
}

// SetReadBuffer and SetWriteBuffer let QUIC size the real socket's buffers.
func (p *packetConn) SetReadBuffer(size int) error {
	if socket, ok := p.PacketConn.(*net.UDPConn); ok {
		return socket.SetReadBuffer(size)
	}
	return nil
}

func (p *packetConn) SetWriteBuffer(size int) error {
	if socket, ok := p.PacketConn.(*net.UDPConn); ok {
		return socket.SetWriteBuffer(size)
	}
	return nil
}
