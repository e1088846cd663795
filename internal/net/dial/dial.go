// Package dial makes a Go client's connections, by WebSocket or by WebTransport.
package dial

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const defaultTimeout = 5 * time.Second

// Socket is a connection. One goroutine may read it while another writes it.
type Socket interface {
	// Next waits for a message. The caller must read it to its end.
	Next() (io.Reader, error)
	Write(message []byte) error
	// Close ends the connection at once, which unblocks its reader and its writer.
	Close()
}

// Dialer makes one client's connections. It does not change once it is in use.
type Dialer struct {
	Page      *url.URL                       // The address of the game's page.
	HTTP      *http.Client                   // If nil, http.DefaultClient is used.
	ListenUDP func() (net.PacketConn, error) // If nil, any port is used.

	timeout time.Duration // The limit on one dial. If 0, it is defaultTimeout.
}

// WithPage returns a copy of the dialer for another node.
func (d *Dialer) WithPage(page *url.URL) *Dialer {
	next := *d
	next.Page = page
	return &next
}

// WithTimeout returns a copy of the dialer with another limit on each dial.
func (d *Dialer) WithTimeout(limit time.Duration) *Dialer {
	next := *d
	next.timeout = limit
	return &next
}

// Any dials a WebSocket. If something on the way answers that with a refusal, as a proxy that does
// not pass WebSockets does, it tries WebTransport. The error is the WebSocket's.
func (d *Dialer) Any(ctx context.Context) (Socket, error) {
	socket, err := d.WebSocket(ctx)
	if errors.Is(err, errNoUpgrade) {
		if session, err := d.WebTransport(ctx); err == nil {
			return session, nil
		}
	}
	return socket, err
}
