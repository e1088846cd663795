package session

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/ingress"
	"github.com/orrery/orrery/internal/net/wire"
)

const leftText = "the player had left the world that the command was for"

// commandLog knows which of a client's numbered commands have been taken, and which answered.
type commandLog struct {
	last       uint64   // The highest number that has been taken.
	unanswered []uint64 // It is in ascending order.
	// toResend has the commands that came too late for the last server, in ascending order. The client
	// is to send them again.
	toResend []uint64
}

// take reports whether a command is new, and if so notes that it needs an answer.
func (l *commandLog) take(command uint64) bool {
	if i, found := slices.BinarySearch(l.toResend, command); found {
		l.toResend = slices.Delete(l.toResend, i, i+1)
	} else if command <= l.last {
		return false
	}
	i, _ := slices.BinarySearch(l.unanswered, command)
	l.unanswered = slices.Insert(l.unanswered, i, command)
	l.last = max(l.last, command)
	return true
}

// markAnswered reports whether a command was waiting for its answer.
func (l *commandLog) markAnswered(command uint64) bool {
	i, found := slices.BinarySearch(l.unanswered, command)
	if found {
		l.unanswered = slices.Delete(l.unanswered, i, i+1)
	}
	return found
}

// resendAfter returns the number after which the client is to send its waiting commands again.
func (l *commandLog) resendAfter() uint64 {
	if len(l.toResend) > 0 {
		return l.toResend[0] - 1
	}
	return l.last
}

func (l *commandLog) forgetPending() { *l = commandLog{last: l.last} }

// HasUnanswered reports whether any command still waits for its result.
func (s *Session) HasUnanswered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.commands.unanswered) > 0
}

// FailAsLeft answers the commands that came too late for the world that the player has left.
func (s *Session) FailAsLeft() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failUnanswered(wire.Left, leftText)
}

// FailAsRolledBack answers the commands of a world that has failed. The next Enter tells the client
// of the rollback.
func (s *Session) FailAsRolledBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rollback.untold = true
	s.failUnanswered(wire.RolledBack, "the world was rolled back before the command was answered")
}

func (s *Session) failUnanswered(code wire.Code, reason string) {
	for len(s.commands.unanswered) > 0 {
		s.answer(s.commands.unanswered[0], code, reason)
	}
}

// Result takes a world's answer to a command.
func (s *Session) Result(result tick.ReliableMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case result.Session != s.id: // The command was another client's.
	case result.Error != "":
		s.answer(result.Command, wire.Rejected, result.Error)
	default:
		s.answer(result.Command, "", "")
	}
}

// post hands an act to the world that it was meant for, if the player is still there. It reports
// false if the world's inbox has no room for it.
func (s *Session) post(from *Conn, act ingress.Act) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != from {
		return true
	}
	if act.Epoch != s.epoch {
		// Its ticks mean nothing now, since the world may have gone back.
		act.For = 0
		act.Seen = 0
	}
	act.Session = s.id
	if act.Kind == tick.Command {
		return s.postCommand(&act)
	}
	current := act.Epoch == s.epoch && s.entered != nil
	if s.visit != nil && (current || act.Kind == tick.Release) {
		return s.visit.mailbox.Post(act.Act)
	}
	return true
}

func (s *Session) postCommand(act *ingress.Act) bool {
	if !s.commands.take(act.Number) {
		return true
	}
	if s.visit == nil || act.Epoch < s.firstEpoch || act.Epoch > s.epoch {
		s.answer(act.Number, wire.Left, leftText)
		return true
	}
	return s.visit.mailbox.Post(act.Act)
}

// refuseCommand answers a command that no world will see.
func (s *Session) refuseCommand(from *Conn, refused *wire.Refused) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != from {
		return
	}
	isNew := s.commands.take(refused.Command)
	if !isNew && refused.Code != wire.Busy { // A full inbox refuses a command that has just been taken.
		return
	}
	// A refusal has no effects to wait for, so it is sent even while the world is stuck, unless that
	// would hurry other reliable messages.
	alone := !s.channel.hasUnsent()
	s.answer(refused.Command, refused.Code, refused.Reason)
	if alone {
		s.flush(s.channel.end())
	}
}

// answer gives a command its one result. The session's lock is held.
func (s *Session) answer(command uint64, code wire.Code, reason string) {
	if s.commands.markAnswered(command) {
		s.queue(wire.AppendResult(nil, command, code, reason))
	}
}
