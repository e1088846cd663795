// Package client plays an Orrery game from Go. Use it for bots, tools and games that do not run in
// a browser.
//
// [Connect] joins a game. Send with [Client.Input] and [Client.Command], read the world with
// [Client.View], and receive messages with [OnMessage]. The client reconnects by itself.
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
	maxSession   = 1_000_000_000_000_000 // The largest session number that is picked.
	leaveTimeout = time.Second           // How long Close waits for the server to confirm.
)

// Bot is a function that plays one client until ctx ends. See orrery.Options.
type Bot func(ctx context.Context, c *Client) error

// Client is one player's session, which lasts across reconnections. It is safe for concurrent use.
type Client struct {
	rules    *rules.Game
	page     *url.URL // The address of the node in use.
	route    route
	options  Options
	dialer   *dial.Dialer
	lifetime context.Context // Its cause is why the client ended.
	end      context.CancelCauseFunc
	inView   chan struct{} // Closed when the first frame arrives.
	handlers handlers
	outage   outage

	mu          sync.Mutex
	replica     *replica.Replica
	conn        *connection // This is nil between connections.
	playing     bool        // The current connection has delivered a frame.
	switching   bool        // The client is changing node, and still counts as connected.
	transport   Transport
	view        *View                 // Caches View until the next update.
	updated     chan struct{}         // Closed at the next update. It is nil if nobody is waiting.
	pending     map[uint64]chan error // The commands that wait for results, by number.
	sendTimer   *time.Timer           // Calls sendDue. It is nil until something has had to wait.
	sendTimerAt time.Time             // When sendTimer will fire, or zero.
}

// Connect joins the game whose page is at address, such as "http://127.0.0.1:7777". It returns once
// the first view of the player's world has arrived. If the server refuses the player, the error is
// an [*Error].
//
// Connect makes one attempt, except that it keeps trying for 15 s if a cluster redirects it to a
// node that has just gone down. After it returns, the client reconnects by itself and ctx has no
// effect.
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
		return nil, fmt.Errorf("%q is not a transport; there are %q and %q",
			t, WebSocket, WebTransport)
	}
	c := newClient(ctx, compiled, page, options)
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

func newClient(ctx context.Context, compiled *rules.Game, page *url.URL, options Options) *Client {
	c := &Client{
		rules:   compiled,
		page:    page,
		route:   route{home: page},
		options: options,
		dialer:  &dial.Dialer{Page: page, HTTP: options.HTTPClient, ListenUDP: options.ListenUDP},
		inView:  make(chan struct{}),
		outage:  outage{pauses: newBackOff(firstPause, longestPause)},
		pending: map[uint64]chan error{},
	}
	c.lifetime, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	c.replica = replica.New(&compiled.Manifest, wire.Hello{
		Game:       compiled.Name,
		Session:    1 + rand.Uint64N(maxSession),
		Params:     maps.Clone(options.Params),
		Token:      options.Token,
		GuestToken: options.GuestToken,
		Spectator:  options.Spectator,
		Datagrams:  options.Transport == "",
	})
	c.replica.NoDecode = options.NoDecode
	c.replica.Clock = time.Now
	return c
}

func parseAddress(address string) (*url.URL, error) {
	page, err := url.Parse(address)
	if err != nil || page.Host == "" {
		return nil, fmt.Errorf(
			"%q is not a game's address; write it as in http://127.0.0.1:7777", address)
	}
	return page, nil
}

// Player returns the player's id.
func (c *Client) Player() sim.PlayerID {
	c.mu.Lock()
	defer c.mu.Unlock()
	return sim.PlayerID(c.replica.Player())
}

// Token returns the player's login token. Pass it as [Options.Token] to come back to the same
// character later. Keep it secret.
func (c *Client) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replica.Token()
}

// View returns what the player sees now. While the client is reconnecting or changing worlds, it
// returns the last view.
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

// Input sets one of the player's inputs. The value holds until it is set again, even across
// connections and worlds. Input never blocks and may be called at any rate, because the client
// limits how often it sends and always sends the newest value.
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

// Command sends a command and waits for its result. When it returns nil, the command's effects are
// in the view. If the connection is lost, Command waits for the client to reconnect, and the
// command is never carried out twice.
//
// If the command fails, the error is an [*Error]. If ctx or the client ends first, the command may
// have been carried out, or may still be.
func (c *Client) Command(ctx context.Context, value any) error {
	if c.options.NoDecode {
		return errors.New(
			"a client with NoDecode cannot send commands, since it would not read their answers")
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
	if len(answer) > 0 { // Prefer a result that arrived at the same time.
		return <-answer
	}
	return err
}

// submit queues a command, and returns the channel that its result will be sent on.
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

// Close leaves the game, which frees the player's seat at once. It waits up to a second for the
// server to confirm. If the client is reconnecting, the server keeps the seat until its grace
// period ends.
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

// Done returns a channel that is closed when the client has ended and will not reconnect.
func (c *Client) Done() <-chan struct{} { return c.lifetime.Done() }

// Err returns why the client ended, or nil if it has not. If the server ended it, the error is an
// [*Error].
func (c *Client) Err() error { return context.Cause(c.lifetime) }
