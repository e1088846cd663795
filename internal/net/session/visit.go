package session

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
)

// Mailbox is a player's way into a world's inbox. Its methods never block.
type Mailbox interface {
	// Post queues an act. It reports false if the player has too many waiting.
	Post(act tick.Act) bool
	// Nudge sees that the world has another tick.
	Nudge()
}

// Visit is a session's time in one world, and is the replicate.Client of that world's stream. Once
// the visit has ended, nothing that it is given reaches the client.
type Visit struct {
	session *Session
	mailbox Mailbox
	enter   wire.Enter
}

// BeginVisit follows a player's entering a world. sameVisit says that they never left that world,
// which has only been restarted or moved. The client hears nothing until SendEnter.
func (s *Session) BeginVisit(enter wire.Enter, mailbox Mailbox, budget *Budget, sameVisit bool) *Visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	continues := sameVisit && s.restored&awaitsWorld != 0
	if !continues {
		s.firstEpoch = s.epoch + 1
	}
	s.restored &^= awaitsWorld
	s.visit = &Visit{session: s, mailbox: mailbox, enter: enter}
	s.entered = nil
	s.budget = budget
	return s.visit
}

// SendEnter has the connected client enter the world of the current visit, under a new epoch.
func (s *Session) SendEnter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch++
	s.conn.flow.resetEpoch()
	enter := s.visit.enter
	enter.Epoch = s.epoch
	enter.LastCommand = s.commands.resendAfter()
	enter.RolledBack = s.rollback.untold
	if s.rollback.untold {
		s.rollback = rollback{toldEpoch: s.epoch}
	}
	s.entered = s.visit
	s.client = clientInSync
	s.conn.Socket.Send(wire.Marshal(&enter))
}

// EndVisit follows a player's leaving a world. The visit's last reliable messages are sent at once,
// so that they come before the next Enter however far behind the client is.
func (s *Session) EndVisit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visit = nil
	s.entered = nil
	s.channel.beforeVisit = s.channel.end()
	s.flush(s.channel.beforeVisit)
}

// Entity returns the player's entity in the visit's world.
func (v *Visit) Entity() uint64 { return v.enter.Self }

// Ready implements replicate.Client.
func (v *Visit) Ready(frame replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entered != v {
		return s.epoch, 0, false
	}
	f := &s.conn.flow
	f.chooseDelivery(frame, v.enter.TickRate)
	f.skipped = f.delivery == replicate.Skip || s.conn.Socket.Clogged()
	return s.epoch, f.ackedTick, !f.skipped
}

// Update implements replicate.Client.
func (v *Visit) Update(frame *wire.Frame) (sure bool) {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entered != v || s.epoch != frame.Epoch {
		return true // Something has changed since Ready, so the client starts over under a new epoch.
	}
	return s.sendFrame(frame)
}

// Message implements replicate.Client.
func (v *Visit) Message(reliable []byte) {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.visit == v {
		s.queue(reliable)
	}
}

// Result implements replicate.Client. A result counts even after the visit has ended.
func (v *Visit) Result(result tick.ReliableMessage) { v.session.Result(result) }
