// Package client plays an Orrery game from Go: for bots, tools and games that are not in a browser.
package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/net/dial"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

const (
	maxSession   = 1_000_000_000_000_000
	leaveTimeout = time.Second // for the server to answer a leave
)

// Bot plays one client until ctx ends. See orrery.Options.
type Bot func(ctx context.Context, c *Client) error

// Client is one player, over however many connections. Any goroutine may use it.
type Client struct {
	rules    *rules.Game
	page     *url.URL // of the node in use
	route    route
	options  Options
	dialer   *dial.Dialer
	lifetime context.Context // its cause is why the client ended
	end      context.CancelCauseFunc
	inView   chan struct{} // closed at the first update
	handlers handlers
	outage   outage

	mu          sync.Mutex
	replica     *replica.Replica
	conn        *connection // nil between connections
	playing     bool        // the line has brought a world into view
	switching   bool        // from a WebSocket to WebTransport, or to another node, which is no outage
	transport   Transport
	view        *View         // nil if nobody has asked since the last update
	updated     chan struct{} // closed at the next update; nil if nobody waits
	pending     map[uint64]chan error
	sendTimer   *time.Timer // Calls sendDue. It is nil until something has had to wait.
	sendTimerAt time.Time   // When it will, or zero.
}

// Connect joins the game whose page is at address, such as "http://127.0.0.1:7777", and returns once the player's
// world is in view. It tries once, or for 15 s if it is sent to a node that has just gone. If the server says no, the
// error is an [*Error]. From then on the client reconnects by itself, and ctx no longer matters.
func Connect(ctx context.Context, rules sim.Game, address string, options Options) (*Client, error) {
	compiled, err := game.Compile(rules)
	if err != nil {
		return nil, err
	}
	page, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	if t := options.Transport; t != "" && t != WebSocket && t != WebTransport {
		return nil, fmt.Errorf("%q is not a transport; there are %q and %q", t, WebSocket, WebTransport)
	}
	c := &Client{rules: compiled, page: page, options: options, inView: make(chan struct{}), pending: map[uint64]chan error{}}
	c.route.home, c.dialer = page, &dial.Dialer{Page: page, HTTP: options.HTTPClient, ListenUDP: options.ListenUDP}
	c.lifetime, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	c.replica = replica.New(&compiled.Manifest, wire.Hello{
		Game: compiled.Name, Session: 1 + rand.Uint64N(maxSession), Params: maps.Clone(options.Params),
		Token: options.Token, GuestToken: options.GuestToken, Spectator: options.Spectator,
	})
	c.replica.NoDecode = options.NoDecode
	c.replica.Clock = time.Now
	go c.run()
	select {
	case <-c.inView:
		return c, nil
	case <-c.Done():
		if c.hasPlayed() {
			return c, nil
		}
		return nil, c.Err()
	case <-ctx.Done():
		c.end(ctx.Err())
		return nil, ctx.Err()
	}
}

func parseAddress(address string) (*url.URL, error) {
	page, err := url.Parse(address)
	if err != nil || page.Host == "" {
		return nil, fmt.Errorf("%q is not a game's address; write it as in http://127.0.0.1:7777", address)
	}
	return page, nil
}

// Player returns the player's id.
func (c *Client) Player() sim.PlayerID {
	c.mu.Lock()
	defer c.mu.Unlock()
	return sim.PlayerID(c.replica.Player())
}

// Token returns the secret by which the player can come back to their character.
func (c *Client) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replica.Token()
}

// View returns what the player sees now. Between connections, and between worlds, that is the last thing they saw.
func (c *Client) View() *View {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil {
		c.view = (*View)(c.replica.View())
	}
	return c.view
}

// Next waits for an update, and returns the view after it.
func (c *Client) Next(ctx context.Context) (*View, error) {
	c.mu.Lock()
	if c.updated == nil {
		c.updated = make(chan struct{})
	}
	updated := c.updated
	c.mu.Unlock()
	select {
	case <-updated:
		return c.View(), nil
	case <-c.Done():
		return nil, c.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Input sets one of the player's inputs, which holds until it is set again, across connections and worlds. It
// never waits, and may be called at any rate: the newest value is sent when its turn comes.
func (c *Client) Input(value any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Err(); err != nil {
		return err
	}
	err := c.replica.Input(value)
	c.sendDue()
	return err
}

// Command sends a command and waits for its answer, by when its effects are in view. It waits out a lost connection,
// and is never carried out twice. If it fails, the error is an [*Error]. If ctx or the client ends first, the command
// may have been carried out, or may yet be.
func (c *Client) Command(ctx context.Context, value any) error {
	if c.options.NoDecode {
		return errors.New("a client with NoDecode cannot send commands, since it would not read their answers")
	}
	answer, err := c.submit(value)
	if err != nil {
		return err
	}
	select {
	case err := <-answer:
		return err
	case <-c.Done():
		err = c.Err()
	case <-ctx.Done():
		err = ctx.Err()
	}
	if len(answer) > 0 {
		return <-answer
	}
	return err
}

func (c *Client) submit(value any) (chan error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Err(); err != nil {
		return nil, err
	}
	number, err := c.replica.Command(value)
	if errors.Is(err, replica.ErrTooManyCommands) {
		return nil, commandError(wire.Busy, err.Error())
	}
	if err != nil {
		return nil, err
	}
	c.pending[number] = make(chan error, 1)
	c.sendDue()
	return c.pending[number], nil
}

// Close leaves the game, which frees the player's seat at once, and waits up to a second for the server to say so.
// If the client is between connections, the seat stays for its grace.
func (c *Client) Close() {
	c.mu.Lock()
	conn := c.conn
	if conn != nil && c.Err() == nil {
		conn.leaving.Store(true)
		c.send(c.replica.Leave())
	}
	c.end(ErrClosed)
	c.mu.Unlock()
	if conn != nil {
		select {
		case <-conn.lifetime.Done():
		case <-time.After(leaveTimeout):
			conn.abort(ErrClosed)
		}
	}
}

// Done is closed when the client has ended for good.
func (c *Client) Done() <-chan struct{} { return c.lifetime.Done() }

// Err returns why the client ended, or nil. If the server ended it, that is an [*Error].
func (c *Client) Err() error { return context.Cause(c.lifetime) }
