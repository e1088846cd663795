// Package dial makes a Go client's connections: WebTransport where it works, and otherwise WebSocket.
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

	// An open WebSocket waits for WebTransport as long again as it took itself, within these bounds.
	minHeadStart = 100 * time.Millisecond
	maxHeadStart = 300 * time.Millisecond

	// After WebTransport has failed in use, it is left alone for a time that grows sixteenfold with each failure. It must
	// then last through a probation before the client moves back.
	firstSuspension = time.Minute
	maxSuspension   = 24 * time.Hour
	probation       = 3 * time.Second
)

// Socket is a connection. One goroutine may read it, and one write it.
type Socket interface {
	// Next waits for a message, which must be read to its end.
	Next() (io.Reader, error)
	Write(message []byte) error
	// Close cuts the connection, which frees its reader and writer.
	Close()
}

// Dialer makes one client's connections, one after another, from one goroutine.
type Dialer struct {
	Page      *url.URL
	HTTP      *http.Client                   // may be nil
	ListenUDP func() (net.PacketConn, error) // may be nil

	timeout        time.Duration // for a dial; if 0, dialTimeout
	suspension     time.Duration
	suspendedUntil time.Time
}

// WithPage returns a dialer for another node.
func (d *Dialer) WithPage(page *url.URL) *Dialer {
	next := *d
	next.Page = page
	return &next
}

// WithTimeout returns a dialer whose dials may take so long.
func (d *Dialer) WithTimeout(limit time.Duration) *Dialer {
	next := *d
	next.timeout = limit
	return &next
}

type dialResult struct {
	socket Socket
	err    error
}

// Race dials both transports, and returns WebTransport if it comes within its head start. If it comes later, while ctx
// lasts, it is offered on late.
func (d *Dialer) Race(ctx context.Context) (socket Socket, late <-chan Socket, err error) {
	began, suspension := time.Now(), time.Until(d.suspendedUntil)
	overTCP, stopTCP := context.WithCancel(ctx)
	defer stopTCP()
	webSocket, webTransport := make(chan dialResult), make(chan Socket)
	go func() {
		socket, err := d.WebSocket(overTCP)
		select {
		case webSocket <- dialResult{socket, err}:
		case <-overTCP.Done():
			if err == nil {
				socket.Close()
			}
		}
	}()
	go d.dialInBackground(ctx, suspension, webTransport)

	var fallback dialResult
	var headStart <-chan time.Time
	for pending, answered := webTransport, false; !answered || pending != nil && suspension <= 0; {
		select {
		case session, ok := <-pending:
			pending = nil
			if ok {
				if fallback.socket != nil {
					fallback.socket.Close()
				}
				return session, nil, nil
			}
		case fallback = <-webSocket:
			answered = true
			if fallback.err == nil {
				headStart = time.After(min(max(time.Since(began), minHeadStart), maxHeadStart))
			} else if suspension > 0 { // TCP fails too, so UDP was not to blame
				d.suspension, d.suspendedUntil = 0, time.Time{}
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

// dialInBackground closes to once it has handed over a session, or has none.
func (d *Dialer) dialInBackground(ctx context.Context, suspension time.Duration, to chan<- Socket) {
	defer close(to)
	if suspension > 0 && !sleep(ctx, suspension) {
		return
	}
	session, err := d.WebTransport(ctx)
	if err != nil {
		return
	}
	go session.closeWhenSilent()
	if suspension > 0 {
		sleep(ctx, probation)
	}
	if ctx.Err() == nil && session.conn.Context().Err() == nil {
		select {
		case to <- session:
			return
		case <-session.conn.Context().Done():
		case <-ctx.Done():
		}
	}
	session.Close()
}

// SuspendWebTransport says that a WebTransport connection has broken, so that the next Race goes straight to WebSocket.
func (d *Dialer) SuspendWebTransport() {
	d.suspension = min(max(16*d.suspension, firstSuspension), maxSuspension)
	d.suspendedUntil = time.Now().Add(d.suspension)
}

func sleep(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
