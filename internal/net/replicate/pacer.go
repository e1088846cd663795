package replicate

import (
	"slices"
	"time"
)

const (
	// maxStride is the lowest frame rate: one frame in this many ticks.
	maxStride = 8
	// maxQueueDelay is how long frames may queue before the client's frame rate is halved.
	maxQueueDelay = 150 * time.Millisecond
	// recoveryTime is how long frames must not queue before the rate is doubled again.
	recoveryTime = 2 * time.Second
	// ackTimeout is how long after the round trip an ack is overdue. Clients send four a second.
	ackTimeout = 750 * time.Millisecond
	// maxRoundTrip caps the round trip that is waited for, because unacknowledged frames take
	// memory.
	maxRoundTrip = 1250 * time.Millisecond
	// Datagrams count as blocked only after this many frames, sent over this long, have had no ack.
	minBlockedFrames = 3
	minBlockedTime   = 500 * time.Millisecond
	// stallDelay is how late a frame must be for that to count as a stall.
	stallDelay = 50 * time.Millisecond
)

// Delivery says whether and how a frame is sent.
type Delivery uint8

// These are the choices for a frame.
const (
	Skip           Delivery = iota // The client does not get this frame.
	SendReliably                   // The frame goes on the stream.
	SendUnreliably                 // The frame goes as datagrams, if the connection has them.
)

// Pacer is the congestion control of one connection. It lowers the client's frame rate until frames
// no longer queue on the way. Any part of a frame's round trip beyond the shortest one seen is
// taken to be time in a queue. The zero value is ready to use.
type Pacer struct {
	inFlight     []sentFrame   // The frames that are not acknowledged, oldest first.
	minRoundTrip time.Duration // The shortest round trip since the connection was last drained.
	measured     bool          // minRoundTrip is valid.
	queueDelay   time.Duration // The queueing delay at the last ack.
	halvings     uint8         // How many times the frame rate has been halved.
	ackedAt      time.Time     // When a frame was last acknowledged.
	lastTick     uint64        // The tick of the last frame sent.
	slowedAt     time.Time     // When the frame rate was last lowered.
	calmSince    time.Time     // When frames last queued, or the frame rate was last raised.
	// drained is false while sending is paused so that the queue can empty. That happens if frames
	// still queue at the lowest rate.
	drained bool
}

type sentFrame struct {
	tick   uint64
	update uint64 // The frame's number among the stream's updates, or 0 if it went as datagrams.
	at     time.Time
}

// Choose decides how to deliver a frame. Clients with the same frame rate get the same ticks, so
// they still share chunks.
func (p *Pacer) Choose(frame FrameInfo) Delivery {
	switch {
	case len(p.inFlight) > 0 && (!p.drained || p.Overdue(frame.Time)):
		if slices.ContainsFunc(p.inFlight, func(f sentFrame) bool { return f.update != 0 }) {
			return Skip // A frame on the stream will arrive, so wait for its ack.
		}
		return SendReliably // All the frames in flight were datagrams, and may be lost.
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

// RoundTrip returns the shortest round trip that has been seen, or 0 before the first ack.
func (p *Pacer) RoundTrip() time.Duration { return p.minRoundTrip }

// Stalled reports whether the last ack showed that frames were being held up.
func (p *Pacer) Stalled() bool { return p.queueDelay > stallDelay }

// DatagramsBlocked reports whether datagrams have stopped getting through.
func (p *Pacer) DatagramsBlocked(now time.Time) bool {
	// A recent ack may be of a late frame on the stream, which the datagrams had to wait for.
	if !p.Overdue(now) || now.Sub(p.ackedAt) < minBlockedTime {
		return false
	}
	datagrams := p.inFlight
	if i := slices.IndexFunc(datagrams, func(f sentFrame) bool { return f.update != 0 }); i >= 0 {
		datagrams = datagrams[:i]
	}
	// Only keyframes are acknowledged, so the last few frames before a pause prove nothing.
	count := len(datagrams)
	return count >= minBlockedFrames && datagrams[count-1].at.Sub(datagrams[0].at) >= minBlockedTime
}

// ForgetDatagrams stops waiting for the acks of the frames that went as datagrams.
func (p *Pacer) ForgetDatagrams() {
	p.inFlight = slices.DeleteFunc(p.inFlight, func(f sentFrame) bool { return f.update == 0 })
}

// Sent records that a frame was sent. update is its number among the stream's updates, or 0 if it
// went as datagrams.
func (p *Pacer) Sent(frame FrameInfo, update uint64) {
	if !p.drained && len(p.inFlight) == 0 {
		// This frame meets no queue, so its round trip shows whether the path itself has got
		// longer.
		p.drained = true
		p.measured = false
	}
	p.inFlight = append(p.inFlight, sentFrame{frame.Tick, update, frame.Time})
	p.lastTick = frame.Tick
}

// ResetEpoch forgets the ticks of the frames in flight, which mean nothing in a new epoch.
func (p *Pacer) ResetEpoch() {
	p.ForgetDatagrams()
	for i := range p.inFlight {
		p.inFlight[i].tick = 0
	}
}

// Acknowledge records that the client has that many updates and, unless tick is 0, the frame of
// that tick. It reports whether that frame was in flight. An ack of something that was never sent
// is ignored.
func (p *Pacer) Acknowledge(updates, tick uint64, now time.Time) (sent bool) {
	newest := len(p.inFlight) - 1
	for ; newest >= 0; newest-- {
		f := p.inFlight[newest]
		if f.update != 0 && f.update <= updates || tick != 0 && f.tick == tick {
			break
		}
	}
	if newest < 0 {
		return false
	}
	p.ackedAt = now
	sentAt := p.inFlight[newest].at
	sent = p.inFlight[newest].tick == tick
	if trip := now.Sub(sentAt); !p.measured || trip < p.minRoundTrip {
		p.minRoundTrip, p.measured = trip, true
	}
	// The client may have delayed its ack, so the queue is measured by the oldest frame that it has
	// not yet received.
	queue := time.Duration(0)
	p.inFlight = slices.Delete(p.inFlight, 0, newest+1)
	if len(p.inFlight) > 0 {
		queue = now.Sub(p.inFlight[0].at) - p.minRoundTrip
	}
	p.adjust(queue, sentAt, now)
	p.queueDelay = queue
	return sent
}

// adjust changes the frame rate. It lowers it only for a queue that lasts and is not shrinking, so
// that a single stall of the stream costs no frames.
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
		p.halvings--
		p.calmSince = now
	}
}
