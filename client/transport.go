package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/net/dial"
)

// Transport is a way to reach a server.
type Transport string

// WebTransport runs over UDP, and a lost packet holds up no later frame. WebSocket gets through wherever a page does.
const (
	WebSocket    Transport = "websocket"
	WebTransport Transport = "webtransport"
)

// Transport returns that of the present connection, or between two, of the last.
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

// transportUpgrade is why a WebSocket's line ends when WebTransport has come up beside it.
type transportUpgrade struct{ to dial.Socket }

func (transportUpgrade) Error() string { return "moving to WebTransport" }

// connectOnce makes a connection, and returns why it ended. fallBack says that it is now WebSocket's turn.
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
		// The WebSocket is left for the server to close, so that the world never sees the player away.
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
	fallBack = c.options.Transport == "" && transportOf(socket) == WebTransport && errors.As(cause, new(networkError))
	if fallBack {
		c.dialer.SuspendWebTransport()
	}
	return fallBack, cause
}

func (c *Client) dial(ctx context.Context) (socket dial.Socket, upgrade <-chan dial.Socket, err error) {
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

// upgradeIfReady waits for a world to be in view, by when a new guest has the token with which to resume.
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
		conn.upgrade, c.switching = nil, ok
		if ok {
			return transportUpgrade{session}
		}
	default:
	}
	return nil
}

func (c *Client) renewToken() error {
	if c.options.FreshToken == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.lifetime, loginTimeout)
	defer cancel()
	token, err := c.options.FreshToken(ctx)
	if err == nil && token == "" { // it would come back as a new guest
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
