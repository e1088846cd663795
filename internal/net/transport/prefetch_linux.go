package transport

import "github.com/orrery/orrery/internal/engine/prefetch"

// List implements prefetch.Lister. It adds the memory that a Send touches.
func (c *conn) List(l *prefetch.List) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, polled := c.driver.(*epollDriver)
	if !polled {
		return
	}
	prefetch.Add(l, c)
	prefetch.Add(l, p)
	prefetch.AddRoom(l, c.waiting.buf[:0])
	if p.tls != nil {
		prefetch.Add(l, p.tls)
		prefetch.Add(l, p.tls.secure)
		prefetch.Add(l, p.tls.secure.NetConn().(*tlsSocket))
	}
}
