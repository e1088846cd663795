package linksim

import (
	"bytes"
	"context"
	"io"
	"net"
	"time"
)

const (
	segmentSize = 1448
	// maxSegments is how many segments may be in flight in each direction before the sender waits.
	maxSegments = 256
	// minTimeout is what Linux adds to the round trip before it retransmits a segment.
	minTimeout = 200 * time.Millisecond
	maxRetries = 6
	// lingerTime is how long data that was written before a Close has to be delivered.
	lingerTime = 10 * time.Second
)

// Listener returns a listener whose connections go through the simulated network.
func (n *Network) Listener(inner net.Listener) net.Listener {
	if n == nil {
		return inner
	}
	return listener{inner, n}
}

type listener struct {
	net.Listener
	network *Network
}

func (n listener) Accept() (net.Conn, error) {
	socket, err := n.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return n.network.Conn(socket), nil
}

// DialContext makes a connection that goes through the simulated network.
func (n *Network) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return n.Conn(socket), nil
}

// Conn routes a new connection through the simulated network. No data moves until one round trip
// has passed, as in a TCP handshake.
func (n *Network) Conn(socket net.Conn) net.Conn {
	if n == nil {
		return socket
	}
	near, far := net.Pipe()
	ready := time.Now().Add(n.RoundTrip)
	go forward(socket, far, n.newRandomizer(), ready)
	go forward(far, socket, n.newRandomizer(), ready)
	return pipeConn{near, socket}
}

// pipeConn is one end of a pipe that reports the addresses of the real socket.
type pipeConn struct {
	net.Conn
	socket net.Conn
}

func (s pipeConn) LocalAddr() net.Addr  { return s.socket.LocalAddr() }
func (s pipeConn) RemoteAddr() net.Addr { return s.socket.RemoteAddr() }

func (s pipeConn) Close() error {
	_ = s.socket.SetDeadline(time.Now().Add(lingerTime))
	return s.Conn.Close()
}

type segment struct {
	bytes []byte // This is empty at the end of the stream.
	due   time.Time
}

// forward copies a stream in delayed segments. They stay in order, so a late one holds up all that
// follow it. At the end of the stream it closes to.
func forward(to io.WriteCloser, from io.Reader, r randomizer, ready time.Time) {
	segments := make(chan segment, maxSegments)
	go func() {
		defer close(segments)
		buffer := make([]byte, segmentSize)
		for {
			n, err := from.Read(buffer)
			delay := max(time.Until(ready), 0) + r.delay() + r.retransmitDelay()
			segments <- segment{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
			if err != nil {
				return
			}
		}
	}()
	var err error
	for s := range segments {
		if err == nil {
			time.Sleep(time.Until(s.due))
			if len(s.bytes) > 0 {
				_, err = to.Write(s.bytes)
			}
		}
	}
	_ = to.Close()
}

// retransmitDelay returns the time that loss adds to a segment. The sender notices the first loss
// from the acks of later segments, a quarter of a round trip after the segment's own ack was due.
// Each further loss costs a timeout, which doubles.
func (r randomizer) retransmitDelay() (stall time.Duration) {
	for try := 0; try < maxRetries && r.lost(); try++ {
		if try == 0 {
			stall += r.network.RoundTrip * 5 / 4
		} else {
			stall += (r.network.RoundTrip + minTimeout) << (try - 1)
		}
	}
	return stall
}
