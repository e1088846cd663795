package transport

import (
	"context"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
)

const (
	// maxDatagrams is how many datagrams may be queued for one client.
	maxDatagrams = 32
	// maxDatagramAge is how much older than the newest in the queue a datagram may be before it is
	// dropped.
	maxDatagramAge = 60 * time.Millisecond

	// packetOverhead is the bytes around a datagram that count against the congestion window.
	packetOverhead = 40
	// ackDelay is how long a QUIC peer may delay an ack, during which the window stays in use.
	ackDelay = 25 * time.Millisecond
)

// datagramQueue is a ring buffer of datagrams that wait to be sent.
type datagramQueue struct {
	ring        [maxDatagrams]datagram
	first, size int
}

type datagram struct {
	bytes []byte
	at    time.Time
}

// push adds a copy of a message. It drops the oldest datagram if the queue is full.
func (d *datagramQueue) push(message []byte, now time.Time) {
	if d.size == len(d.ring) {
		d.drop()
	}
	slot := &d.ring[(d.first+d.size)%len(d.ring)]
	slot.bytes = append(slot.bytes[:0], message...)
	slot.at = now
	d.size++
}

// pop removes the oldest datagram that is still worth sending, and appends it to a buffer.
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
		d.first = 0 // A client that keeps up then reuses the same few buffers.
	} else {
		d.first = (d.first + 1) % len(d.ring)
	}
}

// pacer limits datagrams to one congestion window per round trip. QUIC would accept more, but its
// queue never drops anything, so on a slow connection it would hold seconds of stale frames.
type pacer struct {
	drainedAt time.Time // When everything sent so far will have left the window.
}

// spend counts a datagram, and returns how long to wait before the next.
func (p *pacer) spend(size int, path quic.ConnectionStats, now time.Time) time.Duration {
	trip := path.SmoothedRTT + ackDelay
	if p.drainedAt.Before(now) {
		p.drainedAt = now
	}
	window := max(path.CongestionWindow, MaxDatagram)
	p.drainedAt = p.drainedAt.Add(trip * time.Duration(size+packetOverhead) / time.Duration(window))
	return p.drainedAt.Sub(now) - trip
}

// datagramSender sends the datagrams of one WebTransport session. QUIC may block its caller, so a
// goroutine does the sending.
type datagramSender struct {
	quic *quic.Conn
	web  *webtransport.Session
	wake chan struct{}

	mu    sync.Mutex
	queue datagramQueue
}

func newDatagramSender(conn *quic.Conn, web *webtransport.Session) *datagramSender {
	return &datagramSender{quic: conn, web: web, wake: make(chan struct{}, 1)}
}

// send queues a copy of a datagram, unless it is too large. It never blocks.
func (s *datagramSender) send(message []byte) {
	if len(message) > MaxDatagram {
		return
	}
	s.mu.Lock()
	s.queue.push(message, time.Now())
	s.mu.Unlock()
	signal(s.wake)
}

// run sends the queued datagrams until the QUIC connection ends. It wakes for every frame, so it
// waits on a single channel, which is cheaper than a select.
func (s *datagramSender) run() {
	alive := s.quic.Context()
	context.AfterFunc(alive, func() { signal(s.wake) })
	var pace pacer
	var message []byte
	for alive.Err() == nil {
		s.mu.Lock()
		var ok bool
		message, ok = s.queue.pop(message[:0])
		s.mu.Unlock()
		if !ok {
			<-s.wake
			continue
		}
		_ = s.web.SendDatagram(message) // A failure is the same as a loss.
		if wait := pace.spend(len(message), s.quic.ConnectionStats(), time.Now()); wait > 0 {
			select {
			case <-time.After(wait):
			case <-alive.Done():
			}
		}
	}
}
