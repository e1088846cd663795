package players

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// heartbeat is the longest that a client goes without an update.
const heartbeat = time.Second

// tend runs a few times a second. It trims the lane, keeps a silent line alive, and wakes a world that owes a frame.
func (s *session) tend(from *Link, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != from {
		return
	}
	s.lane.acknowledge(from.gate.Counters.Acked())
	if s.stay != nil && (s.owed || s.lane.sent < s.lane.end() || from.flow.pace.Overdue(now)) {
		s.stay.inbox.Nudge()
	}
	if !s.spoke && now.Sub(s.lastWord) >= heartbeat && !from.Socket.Clogged() {
		s.send(wire.NoFrame(), 0)
	}
	if s.spoke {
		s.spoke, s.lastWord = false, now
	}
}

// The rest are called with mu held.

func (s *session) notice(notice []byte) {
	if s.link != nil {
		s.lane.acknowledge(s.link.gate.Counters.Acked())
	}
	limit := s.backlog.limit()
	switch {
	case s.broken:
	case !s.lane.add(notice, limit):
		s.overflow(fmt.Sprintf("more than %d KiB of messages were waiting for this client; the server's --message-buffer sets that limit", limit>>10))
	case s.stay == nil:
		s.lane.earlier = s.lane.end()
		s.flush(s.lane.earlier)
	}
	s.backlog.observe(s.lane.size)
}

// overflow gives up on the notices that wait, and so on the connection.
func (s *session) overflow(reason string) {
	s.lane = lane{}
	s.broken = true
	if s.link != nil {
		s.link.close(wire.NewGoodbye(wire.Slow, reason))
	}
}

// flush sends notices without a frame.
func (s *session) flush(upTo uint64) {
	if s.link != nil && s.lane.sent < upTo {
		s.send(wire.NoFrame(), upTo)
	}
}

// send returns the update's number on its connection.
func (s *session) send(update []byte, noticesUpTo uint64) uint64 {
	hasNotices := s.lane.sent < noticesUpTo
	number := s.link.sendUpdate(s.lane.appendUnsent(update, noticesUpTo))
	if hasNotices {
		s.lane.marks = append(s.lane.marks, mark{number, s.lane.sent})
	}
	s.spoke = true
	return number
}
