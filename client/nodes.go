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
	// nodeTimeout is how long a node of a cluster may be silent, or take to be dialled, before the next is tried.
	nodeTimeout = 3 * time.Second
	// maxRedirects is how often in a row a client is sent on before it takes that for a failure, and pauses.
	maxRedirects = 8
	// firstConnectPause is the most between a first connection's tries.
	firstConnectPause = time.Second
)

// route is a client's way round a cluster. It is guarded by the client's mu.
type route struct {
	home         *url.URL // what it was told to connect to, which may be a load balancer
	redirects    int      // since a world was last in view, or the last pause
	tries        int
	slowDials    int       // How many have run out of time since a world was last in view.
	redirected   bool      // on, since a world was last in view
	firstFailure time.Time // when the first connection first found a node gone
}

// followRedirect goes to the node that the server has sent the client on to, and reports whether it has. That is no outage.
func (c *Client) followRedirect(cause error) bool {
	if sent, ok := errors.AsType[*Error](cause); !ok || sent.Code != string(wire.Moved) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	page, err := parseAddress(c.replica.MovedTo())
	if err != nil {
		page = c.page
	}
	c.route.redirects++
	if c.route.redirects > maxRedirects {
		return false
	}
	c.setNode(page)
	c.switching, c.route.redirected = c.outage.giveUp == nil, true
	return true
}

// retryFirstConnect gives a first connection another try, if it has met a node of a cluster that has just gone.
func (c *Client) retryFirstConnect(cause error) bool {
	refusal, refused := errors.AsType[*Error](cause)
	gone := errors.As(cause, new(networkError)) || refused && refusal.Code == string(wire.Shutdown)
	c.mu.Lock()
	if c.route.firstFailure.IsZero() {
		c.route.firstFailure = time.Now()
	}
	again := gone && c.inCluster() && time.Since(c.route.firstFailure) < min(cmp.Or(c.options.Patience, loginTimeout), loginTimeout)
	c.mu.Unlock()
	if again {
		c.pickNextNode()
		select {
		case <-time.After(firstConnectPause - rand.N(firstConnectPause/2)):
		case <-c.Done():
		}
	}
	return again
}

// inCluster is called with mu held.
func (c *Client) inCluster() bool { return c.route.redirected || len(c.replica.Nodes()) > 0 }

// pickNextNode follows a failure. It turns to another node, if the client knows of any.
func (c *Client) pickNextNode() {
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
			c.setNode(page)
			break
		}
	}
	c.route.redirects = 0
}

func (c *Client) setNode(page *url.URL) { c.page, c.dialer = page, c.dialer.WithPage(page) }

// dialTimeout grows by a second with each dial that has run out of time, so that a slow line gets through in the end.
func (c *Client) dialTimeout() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	extra := time.Duration(c.route.slowDials) * time.Second
	if c.inCluster() {
		return min(nodeTimeout+extra, loginTimeout)
	}
	return min(silenceTimeout+extra, loginTimeout)
}

// silenceLimit is how long a line may be silent. A node of a cluster speaks even before it has answered the hello.
func (c *Client) silenceLimit(spoken bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.inCluster():
		return nodeTimeout
	case spoken:
		return silenceTimeout
	}
	return loginTimeout
}
