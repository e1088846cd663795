package transport

import (
	"crypto/tls"
	"encoding/binary"
	"net"
	"time"

	"github.com/gobwas/ws"
)

// NewTLSListener is like tls.NewListener, but a polling loop can take over its connections when
// they become WebSockets.
func NewTLSListener(inner net.Listener, config *tls.Config) net.Listener {
	return tls.NewListener(tlsListener{inner}, config)
}

// tlsListener puts a tlsSocket around each TCP connection.
type tlsListener struct{ net.Listener }

func (l tlsListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if tcp, ok := socket.(*net.TCPConn); ok {
		return &tlsSocket{Conn: tcp}, nil
	}
	return socket, err
}

// tlsSocket is what a tls.Conn reads its records from and writes them to. A tls.Conn cannot be
// given another socket, so this one changes instead: Conn is a TCP connection during the handshakes
// of TLS and HTTP, and a polledTLS from then on.
//
// It also charges the client for records that hold no data, such as key updates. They cost work,
// and a tls.Conn handles them without returning, so nothing above it can count them.
type tlsSocket struct {
	net.Conn

	// Only the goroutine that reads the socket uses these.
	records recordCounter
	budget  *budget // It is nil until the connection is a WebSocket.
	// uncharged is how many records the last Read completed, less those that have yielded data.
	uncharged int
}

// socketBelow returns the tlsSocket of a connection from NewTLSListener, and nil for any other.
func socketBelow(socket net.Conn) *tlsSocket {
	secure, ok := socket.(*tls.Conn)
	if !ok {
		return nil
	}
	below, _ := secure.NetConn().(*tlsSocket)
	return below
}

// chargeTo starts to charge records without data to a budget. From then on, whoever reads the
// tls.Conn must call noteData.
func (s *tlsSocket) chargeTo(b *budget) {
	s.budget = b
	s.uncharged = 0
}

// noteData says that a read of the tls.Conn has returned data. One read takes from one record.
func (s *tlsSocket) noteData() { s.uncharged-- }

// Read is called by the tls.Conn, and only once that has handled every whole record that it has.
// So those that have not yielded data by now had none.
func (s *tlsSocket) Read(b []byte) (int, error) {
	for ; s.budget != nil && s.uncharged > 0; s.uncharged-- {
		if s.budget.spendIdleFrame(time.Now()) != nil {
			return 0, &violation{ws.StatusPolicyViolation, "too many TLS records without data"}
		}
	}
	n, err := s.Conn.Read(b)
	s.uncharged = s.records.count(b[:n])
	return n, err
}

// NetConn implements layer.
func (s *tlsSocket) NetConn() net.Conn { return s.Conn }

// recordCounter finds where records end in a TLS stream. It must see the stream from its start.
type recordCounter struct {
	header     [5]byte // Its last two bytes are the size of the record's body.
	headerSize int     // How much of the header has arrived.
	bodySize   int     // How much of the body has arrived.
}

// count takes the next bytes of the stream, and returns how many records end in them.
func (c *recordCounter) count(data []byte) (ended int) {
	for len(data) > 0 {
		n := copy(c.header[c.headerSize:], data)
		c.headerSize += n
		if c.headerSize < len(c.header) {
			break
		}
		data = data[n:]
		missing := int(binary.BigEndian.Uint16(c.header[3:])) - c.bodySize
		if len(data) < missing {
			c.bodySize += len(data)
			break
		}
		data = data[missing:]
		*c = recordCounter{}
		ended++
	}
	return ended
}
