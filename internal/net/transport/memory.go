package transport

import "github.com/orrery/orrery/internal/engine/warm"

// listingReceiver is a Receiver that knows what memory its Receive is likely to touch.
type listingReceiver interface{ ListReceiving(l *warm.List) }

// List adds what Send is likely to touch.
func (c *conn) List(l *warm.List) {
	c.mu.Lock()
	defer c.mu.Unlock()
	warm.Add(l, c)
	warm.AddRoom(l, c.waiting.buf)
	c.pump.listOwn(l)
}

// listReading adds what take is likely to touch.
func (c *conn) listReading(l *warm.List) {
	warm.Add(l, c)
	warm.Add(l, c.budget.bytes)
	if r, ok := c.receiver.(listingReceiver); ok {
		r.ListReceiving(l)
	}
}
