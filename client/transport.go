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

// Transport returns the transport by which updates are coming. Unless [Options.Transport] forces
// one, the server changes it during play. While the client is reconnecting, it returns the last one.
func (c *Client) Transport() Transport {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transport
}

// connectOnce makes one connection, runs it until it ends, and returns the reason.
func (c *Client) connectOnce() error {
	if err := c.renewToken(); err != nil {
		return err
	}
	dialer := c.dialer.WithTimeout(c.dialTimeout())
	socket, err := c.dial(dialer)
	if errors.Is(err, context.DeadlineExceeded) {
		c.mu.Lock()
		c.route.slowDials++
		c.mu.Unlock()
	}
	if err != nil {
		return networkError{fmt.Errorf("connecting to %s: %w", c.page.Redacted(), err)}
	}
	defer socket.Close()
	cause := c.serve(socket, dialer)
	c.mu.Lock()
	c.switching = false
	c.mu.Unlock()
	return cause
}

func (c *Client) dial(dialer *dial.Dialer) (dial.Socket, error) {
	switch c.options.Transport {
	case WebSocket:
		return dialer.WebSocket(c.lifetime)
	case WebTransport:
		return dialer.WebTransport(c.lifetime)
	}
	return dialer.Any(c.lifetime)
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
