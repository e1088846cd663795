package session

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// Heartbeat is the longest that a client goes without an update.
const Heartbeat = time.Second

// check runs a few times a second. It drops acknowledged messages, wakes an idle world that has
// something left to send, and keeps a silent connection alive.
func (s *Session) check(from *Conn, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != from {
		return
	}
	f := &from.flow
	s.channel.acknowledge(from.validator.Counters.Acked())
	if s.visit != nil && (f.skipped || s.channel.hasUnsent() || f.pacer.Overdue(now)) {
		s.visit.mailbox.Nudge()
	}
	silent := !f.sentSinceCheck && now.Sub(f.lastSent) >= Heartbeat
	if silent && !from.Socket.Clogged() {
		s.send(wire.NoFrame(), 0)
	}
	if f.sentSinceCheck {
		f.sentSinceCheck = false
		f.lastSent = now
	}
}

// queue adds a reliable message to the channel. During a visit it goes with the next frame, and
// between visits at once. The session's lock is held.
func (s *Session) queue(reliable []byte) {
	if s.conn != nil {
		s.channel.acknowledge(s.conn.validator.Counters.Acked())
	}
	if s.channel.overflowed {
		return
	}
	limit := s.budget.limit()
	if !s.channel.add(reliable, limit) {
		s.overflow(fmt.Sprintf("more than %d KiB of messages were waiting for this client; %s",
			limit>>10, bufferAdvice))
		return
	}
	if s.visit == nil {
		s.channel.beforeVisit = s.channel.end()
		s.flush(s.channel.beforeVisit)
	}
	s.budget.observe(s.channel.size)
}

// overflow gives up on the messages that wait, and so on the connection. The session's lock is held.
func (s *Session) overflow(reason string) {
	s.channel = reliableChannel{start: s.channel.start, overflowed: true}
	if s.conn != nil {
		s.conn.Close(wire.NewGoodbye(wire.Slow, reason))
	}
}

// flush sends the messages before number upTo, without a frame. The session's lock is held.
func (s *Session) flush(upTo uint64) {
	if s.conn != nil && s.channel.sent < upTo {
		s.send(wire.NoFrame(), upTo)
	}
}

// send sends an update, with the unsent messages before number upTo. It returns the update's number
// on its connection. The session's lock is held.
func (s *Session) send(update []byte, upTo uint64) uint64 {
	hasMessages := s.channel.sent < upTo
	number := s.conn.sendUpdate(s.channel.appendUnsent(update, upTo))
	if hasMessages {
		s.channel.inFlight = append(s.channel.inFlight, inFlight{number, s.channel.sent})
	}
	s.conn.flow.sentSinceCheck = true
	return number
}
