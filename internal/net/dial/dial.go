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
	dialTime = 5 * time.Second

	// An open WebSocket waits for WebTransport as long again as it took itself, within these bounds.
	minHeadStart = 100 * time.Millisecond
	maxHeadStart = 300 * time.Millisecond

	// After WebTransport has failed in use, it is left alone for a time that grows sixteenfold with each failure. It must
	// then last through a probation before the client moves back.
	firstRest = time.Minute
	maxRest   = 24 * time.Hour
	probation = 3 * time.Second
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

	within    time.Duration // for a dial; if 0, dialTime
	rest      time.Duration
	restUntil time.Time
}

// For returns a dialer for another node.
func (d *Dialer) For(page *url.URL) *Dialer {
	next := *d
	next.Page = page
	return &next
}

// Within returns a dialer whose dials may take so long.
func (d *Dialer) Within(limit time.Duration) *Dialer {
	next := *d
	next.within = limit
	return &next
}

type outcome struct {
	socket Socket
	err    error
}

// Race dials both transports, and returns WebTransport if it comes within its head start. If it comes later, while ctx
// lasts, it is offered on late.
func (d *Dialer) Race(ctx context.Context) (socket Socket, late <-chan Socket, err error) {
	began, rest := time.Now(), time.Until(d.restUntil)
	overTCP, stopTCP := context.WithCancel(ctx)
	defer stopTCP()
	webSocket, webTransport := make(chan outcome), make(chan Socket)
	go func() {
		socket, err := d.WebSocket(overTCP)
		select {
		case webSocket <- outcome{socket, err}:
		case <-overTCP.Done():
			if err == nil {
				socket.Close()
			}
		}
	}()
	go d.offerSession(ctx, rest, webTransport)

	var fallback outcome
	var headStart <-chan time.Time
	for pending, answered := webTransport, false; !answered || pending != nil && rest <= 0; {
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
			} else if rest > 0 { // TCP fails too, so UDP was not to blame
				d.rest, d.restUntil = 0, time.Time{}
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

// offerSession closes to once it has handed over a session, or has none.
func (d *Dialer) offerSession(ctx context.Context, rest time.Duration, to chan<- Socket) {
	defer close(to)
	if rest > 0 && !sleep(ctx, rest) {
		return
	}
	session, err := d.WebTransport(ctx)
	if err != nil {
		return
	}
	go session.watch()
	if rest > 0 {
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

// Rest says that a WebTransport connection has broken, so that the next Race goes straight to WebSocket.
func (d *Dialer) Rest() {
	d.rest = min(max(16*d.rest, firstRest), maxRest)
	d.restUntil = time.Now().Add(d.rest)
}

func sleep(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
