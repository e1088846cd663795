package players

import (
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
)

// flow is how one connection's frames are getting through. It is guarded by the lock of the link's session.
type flow struct {
	datagrams DatagramSocket // nil if the connection has none
	pace      replicate.Pace
	acked     uint64 // the tick of the newest frame of this epoch that the client says it has
	probe     uint64 // for the next frame to repeat
	probedAt  time.Time
	count     byte

	// From Ready to Update.
	offer replicate.Offer
	way   replicate.Way
}

// startOver follows an enter.
func (f *flow) startOver() {
	f.acked = 0
	f.pace.StartOver()
}

// consider decides how a frame is to travel. A probe that has waited for the world to wake is dropped, since its client
// would take the wait for the length of its way here, and run that far ahead.
func (f *flow) consider(offer replicate.Offer, tickRate int) {
	if f.offer.Last && offer.Time.Sub(f.probedAt) > time.Second/time.Duration(tickRate) {
		f.probe = 0
	}
	f.offer, f.way = offer, f.pace.Way(offer)
}

// hear takes a client's word for how far it has got. A false one spoils only its own view.
func (s *session) hear(from *Link, receipt wire.Receipt, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &from.flow
	if receipt.Epoch != s.epoch {
		receipt.Tick = 0
	}
	if f.pace.Acknowledge(receipt.Updates, receipt.Tick, now) {
		f.acked = max(f.acked, receipt.Tick)
	}
	if receipt.Probe != 0 {
		f.probe, f.probedAt = receipt.Probe, now
	}
}

// sendFrame needs mu. It reports whether the frame went on the stream, as an epoch's first always does, so that it
// cannot overtake its enter.
func (s *session) sendFrame(frame *wire.Frame) (sure bool) {
	window, f := &s.link.gate.Window, &s.link.flow
	f.count++
	frame.Taken, frame.Probe, frame.Count, f.probe = window.Taken(), f.probe, f.count, 0
	switch {
	case f.datagrams == nil && frame.Probe == 0:
		f.pace.Sent(f.offer, s.send(frame.Next(), s.lane.end()))
	case f.datagrams == nil || f.way == replicate.Surely || frame.Base == 0 || !frame.Scatter(f.datagrams.SendDatagram):
		f.pace.Sent(f.offer, s.send(frame.Whole(), s.lane.end()))
	default:
		f.pace.Sent(f.offer, 0)
		if s.lane.sent < s.lane.end() {
			s.send(wire.AfterFrame(frame.Tick), s.lane.end())
		}
		return false
	}
	return true
}
