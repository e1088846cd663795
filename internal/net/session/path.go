package session

import "time"

// DatagramPath carries datagrams beside a Socket that has none of its own. It comes and goes while
// the connection lasts. The stream, the epoch and the baselines are untouched by that, so the game
// does not notice. Its methods may not block, or call back.
type DatagramPath interface {
	datagramSender
	// Close is called if the path's frames are not acknowledged. By then it is no longer in use.
	Close()
}

type datagramSender interface {
	// SendDatagram may lose the datagram, and does not keep it.
	SendDatagram(datagram []byte)
}

// Welcomed reports whether the client has been sent its welcome.
func (c *Conn) Welcomed() bool { return c.session.Load() != nil }

// ObserveLink returns the shortest round trip so far, and whether an ack has shown a stall since the
// last call. The client must have been welcomed.
func (c *Conn) ObserveLink() (roundTrip time.Duration, stalled bool) {
	s := c.session.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	stalled = c.flow.stalled
	c.flow.stalled = false
	return c.flow.pacer.RoundTrip(), stalled
}

// UsePath has the next frames go by a path, or on the stream if it is nil. The client must have been
// welcomed.
func (c *Conn) UsePath(path DatagramPath) {
	s := c.session.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	c.flow.usePath(path)
}

func (f *flow) usePath(path DatagramPath) {
	f.path = path
	f.datagrams = path
	// If those were the last frames and are lost, only a new one brings the client up to date.
	f.skipped = f.skipped || f.lastAsDatagrams
	f.pacer.ForgetDatagrams()
}
