package node

import "github.com/orrery/orrery/internal/engine/warm"

// List adds what following a tick is likely to touch.
func (r *room) List(l *warm.List) {
	warm.Add(l, r)
	warm.Add(l, r.keeper)
	r.stream.List(l)
}

// List adds what Send is likely to touch.
func (c *connection) List(l *warm.List) {
	warm.Add(l, c)
	l.Ask(c.socket)
}

// ListReceiving adds what Receive is likely to touch.
func (c *connection) ListReceiving(l *warm.List) {
	warm.Add(l, c)
	c.link.List(l)
}
