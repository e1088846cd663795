package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/net/dial"
)

// Transport is a way to reach a server.
type Transport string

// WebTransport runs over UDP, so a lost packet does not delay later updates. WebSocket works
// wherever a web page can be loaded.
const (
	WebSocket    Transport = "websocket"
	WebTransport Transport = "webtransport"
)

// Transport returns the transport of the current connection. While the client is reconnecting, it
// returns that of the last one.
func (c *Client) Transport() Transport {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transport
}

func transportOf(socket dial.Socket) Transport {
	if _, ok := socket.(*dial.WebTransportConn); ok {
		return WebTransport
	}
	return WebSocket
}

// transportUpgrade is the error that ends a WebSocket connection when a WebTransport connection is
// ready to replace it.
type transportUpgrade struct{ to dial.Socket }

func (transportUpgrade) Error() string { return "moving to WebTransport" }

// connectOnce makes one connection, runs it until it ends, and returns the reason. fallBack says
// that WebTransport failed, and that the next attempt will use WebSocket.
func (c *Client) connectOnce() (fallBack bool, cause error) {
	ctx, cancel := context.WithCancel(c.lifetime)
	defer cancel()
	if err := c.renewToken(); err != nil {
		return false, err
	}
	c.dialer = c.dialer.WithTimeout(c.dialTimeout())
	socket, upgrade, err := c.dial(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		c.mu.Lock()
		c.route.slowDials++
		c.mu.Unlock()
	}
	if err != nil {
		return false, networkError{fmt.Errorf("connecting to %s: %w", c.page.Redacted(), err)}
	}
	defer socket.Close()
	cause = c.serve(socket, upgrade)
	if m, ok := errors.AsType[transportUpgrade](cause); ok {
		// The WebSocket stays open until the server closes it, so that the world never sees the
		// player disconnect.
		socket = m.to
		defer socket.Close()
		cause = c.renewToken()
		if cause == nil {
			cause = c.serve(socket, nil)
		}
	}
	c.mu.Lock()
	c.switching = false
	c.mu.Unlock()
	automatic := c.options.Transport == ""
	fallBack = automatic && transportOf(socket) == WebTransport && errors.As(cause, new(networkError))
	if fallBack {
		c.dialer.SuspendWebTransport()
	}
	return fallBack, cause
}

// dial opens a socket. upgrade may later deliver a WebTransport connection to replace it.
func (c *Client) dial(
	ctx context.Context,
) (socket dial.Socket, upgrade <-chan dial.Socket, err error) {
	switch c.options.Transport {
	case WebSocket:
		socket, err = c.dialer.WebSocket(ctx)
	case WebTransport:
		socket, err = c.dialer.WebTransport(ctx)
	default:
		return c.dialer.Race(ctx)
	}
	return socket, nil, err
}

// upgradeIfReady returns a transportUpgrade if a WebTransport connection has come up. It does
// nothing before the first frame, because only then is a new guest sure to have the token that it
// needs to resume.
func (c *Client) upgradeIfReady(conn *connection) error {
	if conn.upgrade == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.playing || c.Err() != nil {
		return nil
	}
	select {
	case session, ok := <-conn.upgrade:
		conn.upgrade = nil
		c.switching = ok
		if ok {
			return transportUpgrade{session}
		}
	default:
	}
	return nil
}

// renewToken calls Options.FreshToken, if it is set.
func (c *Client) renewToken() error {
	if c.options.FreshToken == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.lifetime, loginTimeout)
	defer cancel()
	token, err := c.options.FreshToken(ctx)
	if err == nil && token == "" { // With no token, the player would come back as a new guest.
		err = errors.New("it is empty")
	}
	if err != nil {
		return networkError{fmt.Errorf("getting a token: %w", err)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replica.SetToken(token)
	return nil
}
