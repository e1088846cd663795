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
	maxUnread = 1024 // packets that have arrived; more are dropped, as by a kernel
)

// Packets puts a UDP socket behind the link. Closing the result closes the socket.
func (l *Link) Packets(socket net.PacketConn) net.PacketConn {
	if l == nil {
		return socket
	}
	p := &packets{PacketConn: socket, unread: make(chan packet, maxUnread), moved: make(chan struct{}), broken: make(chan struct{})}
	p.out = startWay(l.newDice(), func(k packet) { _, _ = socket.WriteTo(k.bytes, k.peer) })
	p.in = startWay(l.newDice(), func(k packet) {
		select {
		case p.unread <- k:
		default:
		}
	})
	go p.listen()
	return p
}

type packets struct {
	net.PacketConn
	in, out *way
	unread  chan packet
	broken  chan struct{} // closed when the socket can no longer be read

	mu       sync.Mutex
	deadline time.Time
	moved    chan struct{} // closed and replaced when the deadline changes
}

func (p *packets) listen() {
	defer close(p.broken)
	for buffer := make([]byte, maxPacket); ; {
		if n, peer, err := p.PacketConn.ReadFrom(buffer); err == nil {
			p.in.send(bytes.Clone(buffer[:n]), peer)
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (p *packets) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		p.mu.Lock()
		var late <-chan time.Time
		if !p.deadline.IsZero() {
			late = time.After(time.Until(p.deadline))
		}
		moved := p.moved
		p.mu.Unlock()
		select {
		case k := <-p.unread:
			return copy(b, k.bytes), k.peer, nil
		case <-late:
			return 0, nil, os.ErrDeadlineExceeded
		case <-p.broken:
			return 0, nil, net.ErrClosed
		case <-moved:
		}
	}
}

func (p *packets) WriteTo(b []byte, peer net.Addr) (int, error) {
	p.out.send(bytes.Clone(b), peer)
	return len(b), nil
}

// Close first lets out what is on its way, since a real network would not lose that either.
func (p *packets) Close() error {
	p.out.stop()
	p.in.stop()
	return p.PacketConn.Close()
}

func (p *packets) SetDeadline(t time.Time) error { return p.SetReadDeadline(t) }

func (p *packets) SetReadDeadline(t time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.moved)
	p.deadline, p.moved = t, make(chan struct{})
	return nil
}

// SetReadBuffer and SetWriteBuffer are how QUIC sizes a socket.
func (p *packets) SetReadBuffer(size int) error {
	if socket, ok := p.PacketConn.(*net.UDPConn); ok {
		return socket.SetReadBuffer(size)
	}
	return nil
}

func (p *packets) SetWriteBuffer(size int) error {
	if socket, ok := p.PacketConn.(*net.UDPConn); ok {
		return socket.SetWriteBuffer(size)
	}
	return nil
}
