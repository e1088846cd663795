package client

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

const (
	// nodeTime is how long a node of a cluster may be silent, or take to be dialled, before the next is tried.
	nodeTime = 3 * time.Second
	// maxHops is how often in a row a client is sent on before it takes that for a failure, and pauses.
	maxHops = 8
	// startOverPause is the most between a first connection's tries.
	startOverPause = time.Second
)

// route is a client's way round a cluster. It is guarded by the client's mu.
type route struct {
	home      *url.URL // what it was told to connect to, which may be a load balancer
	hops      int      // since a world was last in view, or the last pause
	tries     int
	slowDials int       // How many have run out of time since a world was last in view.
	sent      bool      // on, since a world was last in view
	setback   time.Time // when the first connection first found a node gone
}

// follow goes to the node that the server has sent the client on to, and reports whether it has. That is no outage.
func (c *Client) follow(cause error) bool {
	if sent, ok := errors.AsType[*Error](cause); !ok || sent.Code != string(wire.Moved) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	page, err := parseAddress(c.replica.Onward())
	if err != nil {
		page = c.page
	}
	c.route.hops++
	if c.route.hops > maxHops {
		return false
	}
	c.aim(page)
	c.moving, c.route.sent = c.outage.giveUp == nil, true
	return true
}

// startOver gives a first connection another try, if it has met a node of a cluster that has just gone.
func (c *Client) startOver(cause error) bool {
	refusal, refused := errors.AsType[*Error](cause)
	gone := errors.As(cause, new(lineError)) || refused && refusal.Code == string(wire.Shutdown)
	c.mu.Lock()
	if c.route.setback.IsZero() {
		c.route.setback = time.Now()
	}
	again := gone && c.inCluster() && time.Since(c.route.setback) < min(cmp.Or(c.options.Patience, loginTime), loginTime)
	c.mu.Unlock()
	if again {
		c.tryNext()
		select {
		case <-time.After(startOverPause - rand.N(startOverPause/2)):
		case <-c.Done():
		}
	}
	return again
}

// inCluster is called with mu held.
func (c *Client) inCluster() bool { return c.route.sent || len(c.replica.Nodes()) > 0 }

// tryNext follows a failure. It turns to another node, if the client knows of any.
func (c *Client) tryNext() {
	c.mu.Lock()
	defer c.mu.Unlock()
	pages := []*url.URL{}
	for _, address := range append(slices.Clone(c.replica.Nodes()), c.route.home.String()) {
		if page, err := parseAddress(address); err == nil {
			pages = append(pages, page)
		}
	}
	for range pages {
		page := pages[c.route.tries%len(pages)]
		c.route.tries++
		if page.String() != c.page.String() {
			c.aim(page)
			break
		}
	}
	c.route.hops = 0
}

func (c *Client) aim(page *url.URL) { c.page, c.dialer = page, c.dialer.For(page) }

// dialTime grows by a second with each dial that has run out of time, so that a slow line gets through in the end.
func (c *Client) dialTime() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	extra := time.Duration(c.route.slowDials) * time.Second
	if c.inCluster() {
		return min(nodeTime+extra, loginTime)
	}
	return min(deadTime+extra, loginTime)
}

// silence is how long a line may be silent. A node of a cluster speaks even before it has answered the hello.
func (c *Client) silence(spoken bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.inCluster():
		return nodeTime
	case spoken:
		return deadTime
	}
	return loginTime
}
