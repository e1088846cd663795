package seat

import (
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// stay is a session's time in one world, and its replicate.Client there. Once it is not the session's stay, nothing that
// it is given reaches the client.
type stay struct {
	session *session
	enter   wire.Enter
	inbox   *host.Inbox
	mailbox *host.Mailbox
}

func (st *stay) Ready() (epoch uint64, ready bool) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stay != st || s.link == nil || !s.told {
		return s.epoch, false
	}
	s.owed = !s.link.gate.Window.Open(st.enter.TickRate) || s.link.Socket.Clogged()
	return s.epoch, !s.owed
}

func (st *stay) Update(epoch uint64, message []byte) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	// If any of this has changed since Ready, the client starts over under a new epoch.
	if s.stay == st && s.link != nil && s.told && s.epoch == epoch {
		s.send(message, s.lane.end())
	}
}

func (st *stay) Message(notice []byte) {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stay == st {
		s.notice(notice)
	}
}

func (st *stay) Result(result tick.Notice) { st.session.result(result) }
