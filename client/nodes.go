package client

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

const (
	// nodeTimeout is how long a node of a cluster may be silent, or take to dial, before the client
	// tries the next.
	nodeTimeout = 3 * time.Second
	// maxRedirects is how many redirects in a row the client follows before it treats them as a
	// failure.
	maxRedirects = 8
	// firstConnectPause is the longest pause between attempts at the first connection.
	firstConnectPause = time.Second
)

// route tracks the client's choice among the nodes of a cluster. Client.mu guards it.
type route struct {
	home         *url.URL  // The address given to Connect, which may be a load balancer.
	redirects    int       // Redirects since the last successful connection or failure.
	tries        int       // The position in the list of nodes.
	slowDials    int       // Dials that timed out since the last successful connection.
	redirected   bool      // There has been a redirect since the last successful connection.
	firstFailure time.Time // When the first connection first failed.
}

// followRedirect switches to another node if the connection ended with a redirect, and reports
// whether it did. A redirect does not start an outage.
func (c *Client) followRedirect(cause error) bool {
	goodbye, ok := errors.AsType[*Error](cause)
	if !ok || goodbye.Code != string(wire.Moved) {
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
	c.switching = c.outage.giveUp == nil
	c.route.redirected = true
	return true
}

// retryFirstConnect reports whether a failed first connection gets another attempt, and pauses
// before it. It does if the client was redirected to a node that has just gone down.
func (c *Client) retryFirstConnect(cause error) bool {
	refusal, refused := errors.AsType[*Error](cause)
	shuttingDown := refused && refusal.Code == string(wire.Shutdown)
	nodeGone := shuttingDown || errors.As(cause, new(networkError))
	limit := min(cmp.Or(c.options.Patience, loginTimeout), loginTimeout)

	c.mu.Lock()
	if c.route.firstFailure.IsZero() {
		c.route.firstFailure = time.Now()
	}
	again := nodeGone && c.inCluster() && time.Since(c.route.firstFailure) < limit
	c.mu.Unlock()

	if again {
		c.pickNextNode()
		c.pause(newBackOff(firstConnectPause, firstConnectPause))
	}
	return again
}

// inCluster reports whether the server is known to be part of a cluster. The caller holds c.mu.
func (c *Client) inCluster() bool { return c.route.redirected || len(c.replica.Nodes()) > 0 }

// pickNextNode switches to another node after a failure, if the client knows of one.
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

func (c *Client) setNode(page *url.URL) {
	c.page = page
	c.dialer = c.dialer.WithPage(page)
}

// dialTimeout returns the limit on the next dial. It grows by a second with each dial that times
// out, so that a slow network gets through in the end.
func (c *Client) dialTimeout() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	extra := time.Duration(c.route.slowDials) * time.Second
	if c.inCluster() {
		return min(nodeTimeout+extra, loginTimeout)
	}
	return min(silenceTimeout+extra, loginTimeout)
}

// silenceLimit returns how long the server may be silent. spoken says that it has sent something on
// this connection. A node of a cluster sends keep-alives even before it answers the hello.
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
