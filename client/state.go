package client

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	defaultPatience = 2 * time.Minute

	// The pause before a reconnection doubles from firstPause to longestPause. The limit is low so
	// that players are back soon after their server is.
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second

	// steadyTime is how long a connection must last before the pauses start again from firstPause.
	steadyTime = 5 * time.Second
)

// State is the state of a client's connection to its server.
type State uint8

// A client is Connected while its view is live, Reconnecting after it has lost its connection, and
// Closed once it has ended.
const (
	Connected State = iota
	Reconnecting
	Closed
)

// String returns "connected", "reconnecting" or "closed".
func (s State) String() string {
	switch s {
	case Connected:
		return "connected"
	case Reconnecting:
		return "reconnecting"
	}
	return "closed"
}

// State returns the client's current state.
func (c *Client) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.Err() != nil:
		return Closed
	case c.playing || c.switching:
		return Connected
	}
	return Reconnecting
}

// outage tracks the time from the loss of a connection until the next one delivers a frame. The
// goroutine that runs the client owns it.
type outage struct {
	giveUp      *time.Timer           // Enforces Options.Patience. It is nil outside an outage.
	cause       atomic.Pointer[error] // The last failure, which giveUp reports.
	pauses      backoff.BackOff
	connectedAt time.Time // When the first connection succeeded, or the last outage ended.
}

// finish ends the outage. It reports whether there was one, and it ended before the client gave up.
func (o *outage) finish() bool {
	inTime := o.giveUp != nil && o.giveUp.Stop()
	o.giveUp = nil
	return inTime
}

// run makes one connection after another until the client ends.
func (c *Client) run() {
	for c.Err() == nil {
		cause := c.connectOnce()
		if c.followRedirect(cause) {
			continue
		}
		if !c.hasPlayed() && c.retryFirstConnect(cause) {
			// The first attempt includes the search for a live node.
			continue
		}
		if !c.hasPlayed() || c.options.Patience < 0 || !worthRetrying(cause) {
			c.end(cause)
		} else if c.Err() == nil {
			c.pickNextNode()
			c.backOff(cause)
		}
	}
	c.outage.finish()
	if c.hasPlayed() {
		c.reportState(Closed, c.Err())
	}
}

func worthRetrying(cause error) bool {
	if refusal, ok := errors.AsType[*Error](cause); ok && refusal.Retry {
		return true
	}
	return errors.As(cause, new(networkError))
}

// backOff waits before the next attempt to reconnect. After the first failure it also starts the
// outage.
func (c *Client) backOff(cause error) {
	o := &c.outage
	c.mu.Lock()
	c.switching = false
	c.mu.Unlock()
	o.cause.Store(&cause)
	if o.giveUp == nil {
		if time.Since(o.connectedAt) >= steadyTime {
			o.pauses.Reset()
		}
		patience := cmp.Or(c.options.Patience, defaultPatience)
		o.giveUp = time.AfterFunc(patience, func() {
			c.end(fmt.Errorf("gave up reconnecting after %v: %w", patience, *o.cause.Load()))
		})
		c.reportState(Reconnecting, cause)
	}
	c.pause(o.pauses)
}

// newBackOff returns pauses that are each between half and all of a limit, which doubles from first
// to longest. They are random so that many clients do not reconnect at the same moment.
func newBackOff(first, longest time.Duration) backoff.BackOff {
	// The library varies an interval in both directions. Three quarters of the limit, plus or minus
	// a third of that, is from half of the limit to all of it.
	return &backoff.ExponentialBackOff{
		InitialInterval:     first * 3 / 4,
		MaxInterval:         longest * 3 / 4,
		RandomizationFactor: 1.0 / 3,
		Multiplier:          2,
	}
}

// pause waits for the next of the pauses, or until the client ends.
func (c *Client) pause(pauses backoff.BackOff) {
	select {
	case <-time.After(pauses.NextBackOff()):
	case <-c.Done():
	}
}

// onFirstFrame is called when a connection delivers its first frame, which is when it counts as
// successful.
func (c *Client) onFirstFrame() {
	c.mu.Lock()
	c.route.redirects = 0
	c.route.redirected = false
	c.route.slowDials = 0
	c.mu.Unlock()
	if !c.hasPlayed() {
		c.outage.connectedAt = time.Now()
		close(c.inView)
	} else if c.outage.finish() {
		c.outage.connectedAt = time.Now()
		c.reportState(Connected, nil)
	}
}

// hasPlayed reports whether any connection has ever delivered a frame.
func (c *Client) hasPlayed() bool {
	select {
	case <-c.inView:
		return true
	default:
		return false
	}
}

func (c *Client) reportState(state State, cause error) {
	if c.options.OnState != nil {
		c.options.OnState(state, cause)
	}
}
