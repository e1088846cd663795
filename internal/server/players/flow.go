package players

import (
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
)

// flow is how one connection's frames are getting through. It is guarded by the lock of the link's session.
type flow struct {
	datagrams DatagramSocket // nil if the connection has none
	pace      replicate.Pacer
	acked     uint64 // the tick of the newest frame of this epoch that the client says it has
	probe     uint64 // for the next frame to repeat
	probedAt  time.Time
	count     byte

	// From Ready to Update.
	offer replicate.FrameInfo
	way   replicate.Delivery
}

// startOver follows an enter.
func (f *flow) startOver() {
	f.acked = 0
	f.pace.ResetEpoch()
}

// consider decides how a frame is to travel. A probe that has waited for the world to wake is dropped, since its client
// would take the wait for the length of its way here, and run that far ahead.
func (f *flow) consider(offer replicate.FrameInfo, tickRate int) {
	if f.offer.Last && offer.Time.Sub(f.probedAt) > time.Second/time.Duration(tickRate) {
		f.probe = 0
	}
	f.offer, f.way = offer, f.pace.Choose(offer)
}

// hear takes a client's word for how far it has got. A false one spoils only its own view.
func (s *session) hear(from *Link, receipt wire.Acknowledgement, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &from.flow
	if receipt.Epoch != s.epoch {
		receipt.Tick = 0
	}
	if f.pace.Acknowledge(receipt.Updates, receipt.Tick, now) {
		f.acked = max(f.acked, receipt.Tick)
	}
	if receipt.Ping != 0 {
		f.probe, f.probedAt = receipt.Ping, now
	}
}

// sendFrame needs mu. It reports whether the frame went on the stream, as an epoch's first always does, so that it
// cannot overtake its enter.
func (s *session) sendFrame(frame *wire.Frame) (sure bool) {
	window, f := &s.link.gate.Counters, &s.link.flow
	f.count++
	frame.ActsReceived, frame.Ping, frame.Count, f.probe = window.ActsReceived(), f.probe, f.count, 0
	switch {
	case f.datagrams == nil && frame.Ping == 0:
		f.pace.Sent(f.offer, s.send(frame.ShortUpdate(), s.lane.end()))
	case f.datagrams == nil || f.way == replicate.SendReliably || frame.Base == 0 || !frame.SendDatagrams(f.datagrams.SendDatagram):
		f.pace.Sent(f.offer, s.send(frame.FullUpdate(), s.lane.end()))
	default:
		f.pace.Sent(f.offer, 0)
		if s.lane.sent < s.lane.end() {
			s.send(wire.AfterFrame(frame.Tick), s.lane.end())
		}
		return false
	}
	return true
}
