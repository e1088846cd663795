// Package client plays an Orrery game from Go: for bots, tools and games that are not in a browser.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/replica"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

const (
	maxUpdate = 256 << 20 // bytes
	heartbeat = 250 * time.Millisecond
	deadTime  = 30 * time.Second // of silence from the server, which sends an update every tick
)

// ErrClosed is why a client ended if [Client.Close] ended it.
var ErrClosed = errors.New("the client was closed")

// Options are the choices that a client can make when it connects.
type Options struct {
	// Params go to the game's Route and OnAdmit.
	Params map[string]string
	// Token, from [Client.Token], makes this the same player as before. Without one, the player is a new guest.
	Token string
	// HTTPClient opens the connection. The default is [http.DefaultClient].
	HTTPClient *http.Client
	// OnUpdate is called after each update, on the goroutine that reads them, so it must not wait.
	OnUpdate func()
}

// Bot plays one client until ctx ends. See orrery.Options.
type Bot func(ctx context.Context, c *Client) error

// Client is one player's connection. Any goroutine may use it.
type Client struct {
	rules    *world.Rules
	socket   *websocket.Conn
	onUpdate func()
	inView   chan struct{} // closed at the first update
	done     chan struct{}
	handlers handlers

	// sending is held from numbering a message until it is written, and is taken before mu.
	sending  sync.Mutex
	lastSent time.Time

	mu      sync.Mutex
	replica *replica.Replica
	view    *View         // nil if nobody has asked since the last update; never nil between a world and the next
	updated chan struct{} // closed at the next update; nil if nobody waits
	pending map[uint64]chan error
	err     error
}

// Connect joins the game whose page is at address, such as "http://127.0.0.1:7777", and returns once the player's
// world is in view. If the server says no, the error is an [*Error].
func Connect(ctx context.Context, rules sim.Game, address string, options Options) (*Client, error) {
	compiled, err := game.Compile(rules)
	if err != nil {
		return nil, err
	}
	page, err := url.Parse(address)
	if err != nil || page.Host == "" {
		return nil, fmt.Errorf("%q is not a game's address; write it as in http://127.0.0.1:7777", address)
	}
	socket, _, err := websocket.Dial(ctx, page.JoinPath("orrery/connect").String(), &websocket.DialOptions{HTTPClient: options.HTTPClient})
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", page.Redacted(), err)
	}
	socket.SetReadLimit(maxUpdate)
	c := &Client{
		rules: compiled, socket: socket, onUpdate: options.OnUpdate, inView: make(chan struct{}), done: make(chan struct{}),
		replica: replica.New(compiled.Name, &compiled.Manifest), pending: map[uint64]chan error{},
	}
	c.replica.Present(options.Token)
	_ = c.send(func() ([]byte, error) { return c.replica.Hello(options.Params), nil }) // the reader finds out why
	go c.read()
	go c.beat()
	select {
	case <-c.inView:
		return c, nil
	case <-c.done:
		return nil, c.Err()
	case <-ctx.Done():
		_ = socket.CloseNow()
		return nil, ctx.Err()
	}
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

// View returns what the player sees now.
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
	case <-c.done:
		return nil, c.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Input sets one of the player's inputs, which holds until it is set again.
func (c *Client) Input(value any) error {
	return c.send(func() ([]byte, error) { return c.replica.Input(value) })
}

// Command sends a command and waits for its answer, by when its effects are in view. If the game refuses it, the
// error is an [*Error]. If ctx or the connection ends first, the command may or may not have been carried out.
func (c *Client) Command(ctx context.Context, value any) error {
	answer := make(chan error, 1)
	err := c.send(func() ([]byte, error) {
		message, number, err := c.replica.Command(value)
		if err == nil {
			c.pending[number] = answer
		}
		return message, err
	})
	if err != nil {
		return err
	}
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close leaves the game.
func (c *Client) Close() {
	c.end(ErrClosed)
	_ = c.socket.Close(websocket.StatusNormalClosure, "")
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err returns why the connection ended, or nil. If the server ended it, that is an [*Error].
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// end keeps the first cause, and fails the commands that wait.
func (c *Client) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = cause
		for number := range c.pending {
			c.answer(number, cause)
		}
		close(c.done)
	}
}
