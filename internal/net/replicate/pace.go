package replicate

import (
	"slices"
	"time"
)

const (
	maxStride   = 8
	tolerance   = 150 * time.Millisecond  // of queueing; with more, the client gets half the frames
	calmTime    = 2 * time.Second         // without queueing, before it gets twice as many again
	patience    = 750 * time.Millisecond  // beyond the round trip, for an acknowledgement; clients send four a second
	longestTrip = 1250 * time.Millisecond // that is waited for, since the frames on their way are kept meanwhile
)

// Way is how a frame is to travel.
type Way uint8

// The ways.
const (
	Skip Way = iota
	Surely
	Anyhow // as datagrams, if the connection has them
)

// Pace decides which frames one connection gets, so that what waits on its way stays small however thin it is. A frame's
// round trip beyond the shortest seen is time spent in a queue. The zero value is a new connection's.
type Pace struct {
	flight  []flown       // not acknowledged, oldest first
	trip    time.Duration // the shortest since the link was last known to be empty, if timed
	timed   bool
	queue   time.Duration // at the last acknowledgement
	halved  uint8         // the client gets one frame in 2 to this power
	last    uint64        // the tick of the last frame sent
	slowed  time.Time
	calm    time.Time // since when nothing has queued
	drained bool      // false while the link is left to empty
}

type flown struct {
	tick   uint64
	update uint64 // its number on the stream, or 0 for datagrams
	at     time.Time
}

// Way says what to do with a frame. Clients at one stride get the same ticks, and so still share chunks.
func (p *Pace) Way(offer Offer) Way {
	switch {
	case len(p.flight) > 0 && (!p.drained || p.Overdue(offer.Time)):
		if slices.ContainsFunc(p.flight, func(f flown) bool { return f.update != 0 }) {
			return Skip
		}
		return Surely // all that is on its way may have been lost
	case offer.Last:
		return Surely
	case p.halved > 0 && offer.Tick>>p.halved == p.last>>p.halved:
		return Skip
	}
	return Anyhow
}

// Overdue reports whether a frame should have been acknowledged by now.
func (p *Pace) Overdue(now time.Time) bool {
	trip := longestTrip
	if p.timed {
		trip = min(p.trip, trip)
	}
	return len(p.flight) > 0 && now.Sub(p.flight[0].at) >= trip+patience
}

// Sent notes a frame, with its number among the stream's updates if it went that way.
func (p *Pace) Sent(offer Offer, update uint64) {
	if !p.drained && len(p.flight) == 0 {
		p.drained, p.timed = true, false // this one meets no queue, so it tells whether the path itself has got longer
	}
	p.flight, p.last = append(p.flight, flown{offer.Tick, update, offer.Time}), offer.Tick
}

// StartOver follows a change of epoch, after which the old frames' ticks mean nothing.
func (p *Pace) StartOver() {
	p.flight = slices.DeleteFunc(p.flight, func(f flown) bool { return f.update == 0 })
	for i := range p.flight {
		p.flight[i].tick = 0
	}
}

// Acknowledge says that the client has that many updates and, unless tick is 0, that frame. It reports whether
// that frame was on its way: what was never sent is ignored.
func (p *Pace) Acknowledge(updates, tick uint64, now time.Time) (sent bool) {
	newest := len(p.flight) - 1
	for ; newest >= 0; newest-- {
		if f := p.flight[newest]; f.update != 0 && f.update <= updates || tick != 0 && f.tick == tick {
			break
		}
	}
	if newest < 0 {
		return false
	}
	sentAt, sent := p.flight[newest].at, p.flight[newest].tick == tick
	if trip := now.Sub(sentAt); !p.timed || trip < p.trip {
		p.trip, p.timed = trip, true
	}
	// The client may have sat on that frame, so the wait is measured by the first that it had not yet got.
	queue := time.Duration(0)
	p.flight = slices.Delete(p.flight, 0, newest+1)
	if len(p.flight) > 0 {
		queue = now.Sub(p.flight[0].at) - p.trip
	}
	p.adjust(queue, sentAt, now)
	p.queue = queue
	return sent
}

// adjust slows down only for a queue that lasts and is not shrinking, so that one stall of a stream costs no frames.
func (p *Pace) adjust(queue time.Duration, sentAt, now time.Time) {
	switch {
	case queue > tolerance/2:
		p.calm = now
		if p.queue > tolerance && queue >= p.queue && sentAt.After(p.slowed) {
			p.slowed = now
			if 1<<p.halved < maxStride {
				p.halved++
			} else {
				p.drained = false
			}
		}
	case p.halved > 0 && now.Sub(p.calm) >= calmTime:
		p.halved, p.calm = p.halved-1, now
	}
}
