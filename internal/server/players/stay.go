package players

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/scheduler"
)

// stay is a session's time in one world, and its replicate.Client there. Once it is not the session's stay, nothing that
// it is given reaches the client.
type stay struct {
	session *session
	enter   wire.Enter
	inbox   *scheduler.Inbox
	mailbox *scheduler.Mailbox
}

func (st *stay) Ready(offer replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stay != st || s.link == nil || !s.told {
		return s.epoch, 0, false
	}
	f := &s.link.flow
	f.consider(offer, st.enter.TickRate)
	s.owed = f.way == replicate.Skip || s.link.Socket.Clogged()
	return s.epoch, f.acked, !s.owed
}

func (st *stay) Update(frame *wire.Frame) (sure bool) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	// If any of this has changed since Ready, the client starts over under a new epoch.
	if s.stay != st || s.link == nil || !s.told || s.epoch != frame.Epoch {
		return true
	}
	return s.sendFrame(frame)
}

func (st *stay) Message(notice []byte) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stay == st {
		s.notice(notice)
	}
}

func (st *stay) Result(result tick.ReliableMessage) { st.session.result(result) }
