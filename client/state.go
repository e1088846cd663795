package client

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	defaultPatience = 2 * time.Minute
	firstPause      = 100 * time.Millisecond
	longestPause    = 2 * time.Second // so that a crowd is back soon after its server is
	steadyTime      = 5 * time.Second // A connection that ends sooner than this does not start the pauses afresh.
)

// State is how a client stands with its server.
type State uint8

// A client is Connected while its view is live, Reconnecting while it tries to come back, and Closed for good.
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

// State returns how the client stands now.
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

// outage is the time from losing a connection until a world is in view again. The goroutine that runs the client owns it.
type outage struct {
	giveUp      *time.Timer           // nil if there is no outage
	cause       atomic.Pointer[error] // of the last failure, for failLostCommands
	pause       time.Duration
	connectedAt time.Time // When a world last came into view.
}

// finish reports whether there was an outage, and it ended in time.
func (o *outage) finish() bool {
	inTime := o.giveUp != nil && o.giveUp.Stop()
	o.giveUp = nil
	return inTime
}

// run makes one connection after another.
func (c *Client) run() {
	for c.Err() == nil {
		fallBack, cause := c.connectOnce()
		if c.followRedirect(cause) {
			continue
		}
		if !c.hasPlayed() && (fallBack || c.retryFirstConnect(cause)) {
			continue // the one try is not over until WebSocket has had it, and a node that is alive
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

// backOff waits for between a half and the whole of a pause that doubles, so that a crowd does not come back in step.
func (c *Client) backOff(cause error) {
	o := &c.outage
	c.mu.Lock()
	c.switching = false
	c.mu.Unlock()
	o.cause.Store(&cause)
	if o.giveUp == nil {
		patience := cmp.Or(c.options.Patience, defaultPatience)
		if o.pause == 0 || time.Since(o.connectedAt) >= steadyTime {
			o.pause = firstPause
		}
		o.giveUp = time.AfterFunc(patience, func() {
			c.end(fmt.Errorf("gave up reconnecting after %v: %w", patience, *o.cause.Load()))
		})
		c.reportState(Reconnecting, cause)
	}
	select {
	case <-time.After(o.pause - rand.N(o.pause/2)):
	case <-c.Done():
	}
	o.pause = min(2*o.pause, longestPause)
}

// onFirstFrame follows a connection's first frame.
func (c *Client) onFirstFrame() {
	c.mu.Lock()
	c.route.redirects, c.route.redirected, c.route.slowDials = 0, false, 0
	c.mu.Unlock()
	if !c.hasPlayed() {
		c.outage.connectedAt = time.Now()
		close(c.inView)
	} else if c.outage.finish() {
		c.outage.connectedAt = time.Now()
		c.reportState(Connected, nil)
	}
}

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
