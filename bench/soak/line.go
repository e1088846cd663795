package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/client"
)

var errAbandoned = errors.New("the player has gone")

// line is one visit's sockets, which can be taken from under its client.
type line struct {
	silent atomic.Bool

	mu        sync.Mutex
	sockets   []io.Closer
	abandoned bool
}

func (l *line) options() client.Options {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return stream{conn, l}, l.keep(conn)
	}
	listen := func() (net.PacketConn, error) {
		conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		return conn, l.keep(conn)
	}
	return client.Options{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}, ListenUDP: listen}
}

func (l *line) keep(socket io.Closer) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.abandoned {
		return errors.Join(errAbandoned, socket.Close())
	}
	l.sockets = append(l.sockets, socket)
	return nil
}

func (l *line) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, socket := range l.sockets {
		if _, tcp := socket.(*net.TCPConn); tcp && l.silent.Load() {
			time.AfterFunc(5*time.Minute, func() { _ = socket.Close() }) // long after the server must have let go
		} else {
			_ = socket.Close()
		}
	}
	l.sockets = nil
}

// abandon ends the line for good, and if it is silent, with no sign to the server.
func (l *line) abandon(silently bool) {
	l.mu.Lock()
	l.abandoned = true
	l.mu.Unlock()
	l.silent.Store(silently)
	l.cut()
}

// stream is a TCP socket that the client can neither write to nor close once its line is silent.
type stream struct {
	net.Conn
	line *line
}

func (s stream) Write(data []byte) (int, error) {
	if s.line.silent.Load() {
		return 0, errAbandoned
	}
	return s.Conn.Write(data)
}

func (s stream) Close() error {
	if s.line.silent.Load() {
		return s.SetDeadline(time.Now())
	}
	return s.Conn.Close()
}
