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
	maxSegments = 256                    // on their way, in each direction; a sender then waits
	minTimeout  = 200 * time.Millisecond // what Linux adds to the round trip before it gives up on a segment
	maxRetries  = 6
	lingerTime  = 10 * time.Second // for what was written before a Close
)

// Listener puts each connection that is accepted behind the link.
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

// DialContext makes a connection behind the link.
func (n *Network) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return n.Conn(socket), nil
}

// Conn puts a connection that has just been made behind the link. Nothing sets off until a handshake's round trip is over.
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

// pipeConn is a pipe that has its socket's addresses.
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
	bytes []byte // none for the end of the stream
	due   time.Time
}

// forward delivers segments in order, so one that is late holds up all behind it. At their end it closes to.
func forward(to io.WriteCloser, from io.Reader, r randomizer, ready time.Time) {
	segments := make(chan segment, maxSegments)
	go func() {
		defer close(segments)
		buffer := make([]byte, segmentSize)
		for err := error(nil); err == nil; {
			var n int
			n, err = from.Read(buffer)
			segments <- segment{bytes.Clone(buffer[:n]), time.Now().Add(max(time.Until(ready), 0) + r.delay() + r.retransmitDelay())}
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

// retransmitDelay is the time that loss adds to a segment. The first loss is noticed from the acknowledgements of later segments,
// a quarter of a round trip after its own was due. Each further one takes a timeout, which doubles.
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
