package session

import (
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
)

// flow is how one connection's frames are getting through.
type flow struct {
	datagrams  datagramSender // It is the socket or the path, or nil if there are no datagrams.
	path       DatagramPath   // It is nil unless one is in use.
	pacer      replicate.Pacer
	ackedTick  uint64    // The newest frame of this epoch that the client says it has.
	ping       uint64    // The client's ping, for the next frame to echo.
	pingedAt   time.Time // When that ping came.
	frameCount byte      // It lets the client count the frames that were lost.
	stalled    bool      // An ack has shown a stall since Conn.ObserveLink was last called.
	// lastAsDatagrams says that the last frame may be lost, so the next must name its baseline.
	lastAsDatagrams bool

	// Visit.Ready sets these for Visit.Update.
	frame    replicate.FrameInfo
	delivery replicate.Delivery
	skipped  bool // The client was not ready, and is owed a later frame.

	// These say when a heartbeat is due.
	sentSinceCheck bool
	lastSent       time.Time // The time of the last check that found something sent.
}

// resetEpoch follows an Enter.
func (f *flow) resetEpoch() {
	f.ackedTick = 0
	f.pacer.ResetEpoch()
}

// chooseDelivery decides how a frame is to travel. It drops a ping that has waited for an idle world
// to wake, since the client would take that wait for network delay, and run that far ahead.
func (f *flow) chooseDelivery(frame replicate.FrameInfo, tickRate int) {
	wasIdle := f.frame.Last
	if wasIdle && frame.Time.Sub(f.pingedAt) > time.Second/time.Duration(tickRate) {
		f.ping = 0
	}
	if path := f.path; path != nil && f.pacer.DatagramsBlocked(frame.Time) {
		f.usePath(nil)
		path.Close()
	}
	f.frame = frame
	f.delivery = f.pacer.Choose(frame)
}

// acknowledge takes a client's word for how far it has got. A false ack spoils only its own view.
func (s *Session) acknowledge(from *Conn, ack wire.Acknowledgement, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &from.flow
	if ack.Epoch != s.epoch {
		ack.Tick = 0
	}
	if f.pacer.Acknowledge(ack.Updates, ack.Tick, now) {
		f.ackedTick = max(f.ackedTick, ack.Tick)
	}
	f.stalled = f.stalled || f.pacer.Stalled()
	if ack.Ping != 0 {
		f.ping = ack.Ping
		f.pingedAt = now
	}
}

// sendFrame reports whether the frame went on the reliable stream. The session's lock is held.
func (s *Session) sendFrame(frame *wire.Frame) (sure bool) {
	f := &s.conn.flow
	f.frameCount++
	frame.Count = f.frameCount
	frame.ActsReceived = s.conn.validator.Counters.ActsReceived()
	frame.Ping = f.ping
	f.ping = 0

	followsStream := !f.lastAsDatagrams
	f.lastAsDatagrams = false
	if f.datagrams == nil && frame.Ping == 0 && followsStream {
		f.pacer.Sent(f.frame, s.send(frame.ShortUpdate(), s.channel.end()))
		return true
	}
	// An epoch's first frame has no base. It goes on the stream, so that it cannot overtake its Enter.
	needsStream := f.datagrams == nil || f.delivery == replicate.SendReliably || frame.Base == 0
	if needsStream || !frame.SendDatagrams(f.datagrams.SendDatagram) {
		f.pacer.Sent(f.frame, s.send(frame.FullUpdate(), s.channel.end()))
		return true
	}
	f.pacer.Sent(f.frame, 0)
	f.lastAsDatagrams = true
	if s.channel.hasUnsent() {
		s.send(wire.AfterFrame(frame.Tick), s.channel.end())
	}
	return false
}
