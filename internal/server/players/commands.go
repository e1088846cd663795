package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/ingress"
	"github.com/orrery/orrery/internal/net/wire"
)

// writeOff answers the commands that no world will.
func (s *session) writeOff(code wire.Code, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rolledBack = s.rolledBack || code == wire.RolledBack
	for len(s.unanswered) > 0 {
		s.answer(s.unanswered[0], code, reason)
	}
}

func (s *session) waiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unanswered) > 0
}

const leftText = "the player had left the world that the command was for"

// post hands an act to the world that it was meant for, if the player is there. It reports false if there is no room.
func (s *session) post(from *Link, act ingress.Act) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if act.Epoch != s.epoch { // the world's ticks may have gone back since
		act.For, act.Seen = 0, 0
	}
	act.Session = s.id
	switch {
	case s.link != from:
	case act.Kind != tick.Command:
		if s.stay != nil && (act.Epoch == s.epoch && s.told || act.Kind == tick.Release) {
			return s.stay.mailbox.Post(act.Act)
		}
	case !s.take(act.Number):
	case s.stay == nil || act.Epoch < s.firstEpoch || act.Epoch > s.epoch:
		s.answer(act.Number, wire.Left, leftText)
	default:
		return s.stay.mailbox.Post(act.Act)
	}
	return true
}

// take reports whether a command is new. mu is held.
func (s *session) take(command uint64) bool {
	if i, found := slices.BinarySearch(s.wanted, command); found {
		s.wanted = slices.Delete(s.wanted, i, i+1)
	} else if command <= s.lastCommand {
		return false
	}
	i, _ := slices.BinarySearch(s.unanswered, command)
	s.lastCommand, s.unanswered = max(s.lastCommand, command), slices.Insert(s.unanswered, i, command)
	return true
}

func (s *session) refuse(from *Link, refused *wire.Refused) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == from && (s.take(refused.Command) || refused.Code == wire.Busy) {
		// With no effects to wait for, it goes even while the world is stuck, unless that would hurry other notices.
		alone := s.lane.sent == s.lane.end()
		s.answer(refused.Command, refused.Code, refused.Reason)
		if alone {
			s.flush(s.lane.end())
		}
	}
}

func (s *session) result(result tick.ReliableMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case result.Session != s.id:
	case result.Error != "":
		s.answer(result.Command, wire.Rejected, result.Error)
	default:
		s.answer(result.Command, "", "")
	}
}

// answer gives a command its one result. mu is held.
func (s *session) answer(command uint64, code wire.Code, reason string) {
	if i, found := slices.BinarySearch(s.unanswered, command); found {
		s.unanswered = slices.Delete(s.unanswered, i, i+1)
		s.notice(wire.AppendResult(nil, command, code, reason))
	}
}
