// Package dial makes a Go client's connections: WebTransport where it works, and otherwise
// WebSocket.
package dial

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	defaultTimeout = 5 * time.Second

	// Once a WebSocket is open, WebTransport gets as long again as the WebSocket took to open,
	// within these bounds.
	minHeadStart = 100 * time.Millisecond
	maxHeadStart = 300 * time.Millisecond

	// After WebTransport fails in use, it is suspended for a time that grows sixteenfold with each
	// failure. A new connection must then stay up for the probation before the client moves to it.
	firstSuspension = time.Minute
	maxSuspension   = 24 * time.Hour
	probation       = 3 * time.Second
)

// Socket is a connection. One goroutine may read it while another writes it.
type Socket interface {
	// Next waits for a message. The caller must read it to its end.
	Next() (io.Reader, error)
	Write(message []byte) error
	// Close ends the connection at once, which unblocks its reader and its writer.
	Close()
}

// Dialer makes one client's connections, one after another, from one goroutine.
type Dialer struct {
	Page      *url.URL                       // The address of the game's page.
	HTTP      *http.Client                   // If nil, http.DefaultClient is used.
	ListenUDP func() (net.PacketConn, error) // If nil, any port is used.

	timeout        time.Duration // The limit on one dial. If 0, it is defaultTimeout.
	suspension     time.Duration // The length of WebTransport's last suspension.
	suspendedUntil time.Time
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

type dialResult struct {
	socket Socket
	err    error
}

// Race dials both transports. It returns WebTransport if that connects within its head start, and
// otherwise the WebSocket. If WebTransport connects later, while ctx lasts, it is sent on late.
func (d *Dialer) Race(ctx context.Context) (socket Socket, late <-chan Socket, err error) {
	began := time.Now()
	suspension := time.Until(d.suspendedUntil)
	suspended := suspension > 0

	overTCP, stopTCP := context.WithCancel(ctx)
	defer stopTCP()
	webSocket := make(chan dialResult)
	go d.raceWebSocket(overTCP, webSocket)
	webTransport := make(chan Socket)
	go d.raceWebTransport(ctx, suspension, webTransport)

	var fallback dialResult
	var headStart <-chan time.Time
	pending := webTransport // This becomes nil when WebTransport has failed or run out of time.
	webSocketDone := false
	for !webSocketDone || pending != nil && !suspended {
		select {
		case conn, ok := <-pending:
			pending = nil
			if ok {
				if fallback.socket != nil {
					fallback.socket.Close()
				}
				return conn, nil, nil
			}
		case fallback = <-webSocket:
			webSocketDone = true
			if fallback.err == nil {
				headStart = time.After(min(max(time.Since(began), minHeadStart), maxHeadStart))
			} else if suspended { // TCP fails too, so UDP was not to blame.
				d.suspension = 0
				d.suspendedUntil = time.Time{}
			}
		case <-headStart:
			pending = nil
		case <-ctx.Done():
			if fallback.socket != nil {
				fallback.socket.Close()
			}
			return nil, nil, context.Cause(ctx)
		}
	}
	return fallback.socket, webTransport, fallback.err
}

// raceWebSocket dials a WebSocket and sends the result, or closes it if the race is over.
func (d *Dialer) raceWebSocket(ctx context.Context, to chan<- dialResult) {
	socket, err := d.WebSocket(ctx)
	select {
	case to <- dialResult{socket, err}:
	case <-ctx.Done():
		if err == nil {
			socket.Close()
		}
	}
}

// raceWebTransport waits out a suspension, dials WebTransport and sends the connection. It closes
// the channel when it is done, whether or not it has sent one.
func (d *Dialer) raceWebTransport(ctx context.Context, suspension time.Duration, to chan<- Socket) {
	defer close(to)
	if suspension > 0 && !sleep(ctx, suspension) {
		return
	}
	socket, err := d.WebTransport(ctx)
	if err != nil {
		return
	}
	go socket.closeWhenSilent()
	if suspension > 0 {
		sleep(ctx, probation)
	}
	if ctx.Err() == nil && socket.conn.Context().Err() == nil {
		select {
		case to <- socket:
			return
		case <-socket.conn.Context().Done():
		case <-ctx.Done():
		}
	}
	socket.Close()
}

// SuspendWebTransport records that a WebTransport connection has broken, so that the next Race goes
// straight to WebSocket.
func (d *Dialer) SuspendWebTransport() {
	d.suspension = min(max(16*d.suspension, firstSuspension), maxSuspension)
	d.suspendedUntil = time.Now().Add(d.suspension)
}

// sleep returns false if ctx ends before the time has passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
