package orrery

import (
	"crypto/tls"
	"net"

	"github.com/orrery/orrery/internal/net/transport"
)

// NewTLSListener takes the place of [tls.NewListener] in a program that runs its own HTTP server.
// On Linux, the WebSockets that come through it need no goroutines, and their updates are sent in
// batches. With any other TLS listener, each has two goroutines.
func NewTLSListener(inner net.Listener, config *tls.Config) net.Listener {
	return transport.NewTLSListener(inner, config)
}
