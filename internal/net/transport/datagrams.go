package transport

import (
	"time"

	"github.com/quic-go/quic-go"
)

const (
	maxDatagrams   = 32                    // that wait for one client
	maxDatagramAge = 60 * time.Millisecond // of waiting for the path, after which one is dropped if a newer has come

	packetOverhead = 40                    // bytes around a datagram that count against the congestion window
	ackDelay       = 25 * time.Millisecond // for which a peer may hold an acknowledgement, and the window stays used
)

// datagramQueue is a ring of those that wait for the path. Its session's lock guards it.
type datagramQueue struct {
	ring        [maxDatagrams]datagram
	first, size int
}

type datagram struct {
	bytes []byte
	at    time.Time
}

// push drops the oldest if the ring is full.
func (d *datagramQueue) push(message []byte, now time.Time) {
	if d.size == len(d.ring) {
		d.drop()
	}
	slot := &d.ring[(d.first+d.size)%len(d.ring)]
	slot.bytes, slot.at = append(slot.bytes[:0], message...), now
	d.size++
}

// pop appends the oldest that is still worth sending, if there is one.
func (d *datagramQueue) pop(to []byte) (message []byte, ok bool) {
	if d.size == 0 {
		return to, false
	}
	newest := d.ring[(d.first+d.size-1)%len(d.ring)].at
	for newest.Sub(d.ring[d.first].at) > maxDatagramAge {
		d.drop()
	}
	to = append(to, d.ring[d.first].bytes...)
	d.drop()
	return to, true
}

func (d *datagramQueue) drop() {
	d.size--
	if d.size == 0 {
		d.first = 0 // so that a client that keeps up uses few of the buffers
	} else {
		d.first = (d.first + 1) % len(d.ring)
	}
}

// pacer keeps to one congestion window in each round trip. QUIC would take more, but into a queue of its own, which drops
// nothing and so would hold seconds of old frames on a thin link.
type pacer struct {
	drainedAt time.Time // when all that was sent will have left the window
}

// spend counts a datagram, and returns how long to wait before the next.
func (p *pacer) spend(size int, path quic.ConnectionStats, now time.Time) time.Duration {
	trip := path.SmoothedRTT + ackDelay
	if p.drainedAt.Before(now) {
		p.drainedAt = now
	}
	p.drainedAt = p.drainedAt.Add(trip * time.Duration(size+packetOverhead) / time.Duration(max(path.CongestionWindow, MaxDatagram)))
	return p.drainedAt.Sub(now) - trip
}

func (c *webTransportConn) SendDatagram(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing.Load() && len(message) <= MaxDatagram {
		c.datagrams.push(message, time.Now())
		c.sentRecently = true
		signal(c.toSend)
	}
}

// sendDatagrams is woken for each frame of each client, so it waits on one channel, which is cheaper than a select.
func (c *webTransportConn) sendDatagrams() {
	var pace pacer
	var message []byte
	for !c.hasEnded() {
		c.mu.Lock()
		var ok bool
		message, ok = c.datagrams.pop(message[:0])
		c.mu.Unlock()
		if !ok {
			<-c.toSend
			continue
		}
		_ = c.web.SendDatagram(message) // one that fails is one that is lost
		if wait := pace.spend(len(message), c.quic.ConnectionStats(), time.Now()); wait > 0 {
			select {
			case <-time.After(wait):
			case <-c.ended:
			}
		}
	}
}
