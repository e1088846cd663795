package orrery

import (
	"crypto/tls"
	"net"
)

// ServeWebTransport has the server take WebTransport connections on a UDP socket, beside the WebSockets that come
// through ServeHTTP. It returns at once, and Shutdown closes the socket. Clients find it by themselves.
//
// If secure is nil, the server makes and rotates a certificate of its own, which clients trust by its hash.
func (s *Server) ServeWebTransport(socket net.PacketConn, secure *tls.Config) error {
	return s.node.ServeWebTransport(socket, secure)
}
