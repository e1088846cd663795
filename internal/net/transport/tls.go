package transport

import (
	"crypto/tls"
	"net"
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
type tlsSocket struct{ net.Conn }

// NetConn implements layer.
func (s *tlsSocket) NetConn() net.Conn { return s.Conn }
