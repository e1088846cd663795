package replicate

import (
	"slices"
	"time"
)

const (
	maxStride     = 8
	maxQueueDelay = 150 * time.Millisecond  // of queueing; with more, the client gets half the frames
	recoveryTime  = 2 * time.Second         // without queueing, before it gets twice as many again
	ackTimeout    = 750 * time.Millisecond  // beyond the round trip, for an acknowledgement; clients send four a second
	maxRoundTrip  = 1250 * time.Millisecond // that is waited for, since the frames on their way are kept meanwhile
)

// Delivery is how a frame is to travel.
type Delivery uint8

// The ways.
const (
	Skip Delivery = iota
	SendReliably
	SendUnreliably // as datagrams, if the connection has them
)

// Pacer decides which frames one connection gets, so that what waits on its way stays small however thin it is. A frame's
// round trip beyond the shortest seen is time spent in a queue. The zero value is a new connection's.
type Pacer struct {
	inFlight     []sentFrame   // not acknowledged, oldest first
	minRoundTrip time.Duration // the shortest since the link was last known to be empty, if timed
	measured     bool
	queueDelay   time.Duration // at the last acknowledgement
	halvings     uint8         // the client gets one frame in 2 to this power
	lastTick     uint64        // the tick of the last frame sent
	slowedAt     time.Time
	calmSince    time.Time // since when nothing has queued
	drained      bool      // false while the link is left to empty
}

type sentFrame struct {
	tick   uint64
	update uint64 // its number on the stream, or 0 for datagrams
	at     time.Time
}

// Choose says what to do with a frame. Clients at one stride get the same ticks, and so still share chunks.
func (p *Pacer) Choose(frame FrameInfo) Delivery {
	switch {
	case len(p.inFlight) > 0 && (!p.drained || p.Overdue(frame.Time)):
		if slices.ContainsFunc(p.inFlight, func(f sentFrame) bool { return f.update != 0 }) {
			return Skip
		}
		return SendReliably // all that is on its way may have been lost
	case frame.Last:
		return SendReliably
	case p.halvings > 0 && frame.Tick>>p.halvings == p.lastTick>>p.halvings:
		return Skip
	}
	return SendUnreliably
}

// Overdue reports whether a frame should have been acknowledged by now.
func (p *Pacer) Overdue(now time.Time) bool {
	trip := maxRoundTrip
	if p.measured {
		trip = min(p.minRoundTrip, trip)
	}
	return len(p.inFlight) > 0 && now.Sub(p.inFlight[0].at) >= trip+ackTimeout
}

// Sent notes a frame, with its number among the stream's updates if it went that way.
func (p *Pacer) Sent(frame FrameInfo, update uint64) {
	if !p.drained && len(p.inFlight) == 0 {
		p.drained, p.measured = true, false // this one meets no queue, so it tells whether the path itself has got longer
	}
	p.inFlight, p.lastTick = append(p.inFlight, sentFrame{frame.Tick, update, frame.Time}), frame.Tick
}

// ResetEpoch follows a change of epoch, after which the old frames' ticks mean nothing.
func (p *Pacer) ResetEpoch() {
	p.inFlight = slices.DeleteFunc(p.inFlight, func(f sentFrame) bool { return f.update == 0 })
	for i := range p.inFlight {
		p.inFlight[i].tick = 0
	}
}

// Acknowledge says that the client has that many updates and, unless tick is 0, that frame. It reports whether
// that frame was on its way: what was never sent is ignored.
func (p *Pacer) Acknowledge(updates, tick uint64, now time.Time) (sent bool) {
	newest := len(p.inFlight) - 1
	for ; newest >= 0; newest-- {
		if f := p.inFlight[newest]; f.update != 0 && f.update <= updates || tick != 0 && f.tick == tick {
			break
		}
	}
	if newest < 0 {
		return false
	}
	sentAt, sent := p.inFlight[newest].at, p.inFlight[newest].tick == tick
	if trip := now.Sub(sentAt); !p.measured || trip < p.minRoundTrip {
		p.minRoundTrip, p.measured = trip, true
	}
	// The client may have sat on that frame, so the wait is measured by the first that it had not yet got.
	queue := time.Duration(0)
	p.inFlight = slices.Delete(p.inFlight, 0, newest+1)
	if len(p.inFlight) > 0 {
		queue = now.Sub(p.inFlight[0].at) - p.minRoundTrip
	}
	p.adjust(queue, sentAt, now)
	p.queueDelay = queue
	return sent
}

// adjust slows down only for a queue that lasts and is not shrinking, so that one stall of a stream costs no frames.
func (p *Pacer) adjust(queue time.Duration, sentAt, now time.Time) {
	switch {
	case queue > maxQueueDelay/2:
		p.calmSince = now
		if p.queueDelay > maxQueueDelay && queue >= p.queueDelay && sentAt.After(p.slowedAt) {
			p.slowedAt = now
			if 1<<p.halvings < maxStride {
				p.halvings++
			} else {
				p.drained = false
			}
		}
	case p.halvings > 0 && now.Sub(p.calmSince) >= recoveryTime:
		p.halvings, p.calmSince = p.halvings-1, now
	}
}
