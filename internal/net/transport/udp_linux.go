package transport

import (
	"errors"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

// maxPackets is how many packets share one system call.
const maxPackets = 64

// batchedSocket is a UDP socket that sends the packets of many connections in one system call. QUIC
// writes each connection's packets by themselves, and a tick has one for every client.
//
// A packet waits only until the goroutines that were ready to run have had their turn. One that the
// kernel refuses counts as lost.
type batchedSocket struct {
	*net.UDPConn
	batches *ipv4.PacketConn // It serves IPv6 too.
	wake    chan struct{}    // Signals flushWhenWoken.
	started sync.Once        // That goroutine starts with the first packet.
	closed  atomic.Bool
	// direct is set if the network card cannot segment packets. QUIC must then see that error itself,
	// so that it stops asking.
	direct atomic.Bool

	mu      sync.Mutex // It is held during the system call, as the socket's own lock would be.
	packets [maxPackets]ipv4.Message
	count   int
}

// batchWrites returns a socket that batches what QUIC writes, if it is a real one.
func batchWrites(socket net.PacketConn) net.PacketConn {
	udp, ok := socket.(*net.UDPConn)
	if !ok {
		return socket
	}
	s := &batchedSocket{UDPConn: udp, batches: ipv4.NewPacketConn(udp), wake: make(chan struct{}, 1)}
	for i := range s.packets {
		s.packets[i].Buffers = make([][]byte, 1)
	}
	return s
}

// WriteMsgUDP is the method by which QUIC sends. It keeps neither slice.
func (s *batchedSocket) WriteMsgUDP(b, oob []byte, to *net.UDPAddr) (n, oobn int, err error) {
	if s.direct.Load() || s.closed.Load() {
		return s.UDPConn.WriteMsgUDP(b, oob, to)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	packet := &s.packets[s.count]
	packet.Buffers[0] = append(packet.Buffers[0][:0], b...)
	packet.OOB = append(packet.OOB[:0], oob...)
	packet.Addr = to
	s.count++
	switch s.count {
	case 1:
		s.started.Do(func() { go s.flushWhenWoken() })
		signal(s.wake)
	case maxPackets:
		s.flushLocked()
	}
	return len(b), len(oob), nil
}

func (s *batchedSocket) flushWhenWoken() {
	for !s.closed.Load() {
		<-s.wake
		runtime.Gosched() // The other connections that have something to send go first.
		s.flush()
	}
}

func (s *batchedSocket) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushLocked()
}

func (s *batchedSocket) flushLocked() {
	for rest := s.packets[:s.count]; len(rest) > 0; {
		sent, err := s.batches.WriteBatch(rest, 0)
		if errors.Is(err, unix.EIO) {
			s.direct.Store(true)
		}
		rest = rest[max(sent, 1):] // A call fails only if its first packet does.
	}
	s.count = 0
}

// Close sends what waits, and closes the socket.
func (s *batchedSocket) Close() error {
	s.closed.Store(true)
	signal(s.wake)
	s.flush()
	return s.UDPConn.Close()
}
