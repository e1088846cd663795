package players

import (
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// session is the talk with one client, over however many connections and worlds. It sees that each command is taken
// once and answered once, and that each notice arrives once, in order. Its lock is the last to be taken.
type session struct {
	mu   sync.Mutex
	link *Link // nil while the client is away
	stay *stay // nil between worlds
	id   uint64

	epoch      uint64 // of the last enter
	firstEpoch uint64 // of this stay; a command from before it was meant for another world
	told       bool   // the link has had an enter for this stay
	rolledBack bool   // and is yet to be told so
	toldOfIt   uint64 // the epoch of the last enter that said so
	stranger   bool   // the client has been connected before, but not to this session
	outlived   bool   // or rather to a later state of it than the one that was picked up
	unclaimed  bool   // it was picked up, and has had no connection since
	midStay    bool   // it was picked up, and has been in no world since

	lastCommand uint64
	unanswered  []uint64 // ascending
	wanted      []uint64 // ascending; they came too late for the last server, and are to be sent again
	lane        lane
	backlog     *Backlog // It limits the lane.
	broken      bool     // the lane overflowed
	outset      progress // the client's, when the lane was started

	owed     bool      // a frame was skipped
	spoke    bool      // since the last tend
	lastWord time.Time // as of a tend
}

// progress is how far a client says that it has got.
type progress struct{ epoch, heard uint64 }

// outgrown reports whether a hello is one that the session's client sent before it had got as far as it is known to have.
// Its connection is one that the client has given up on, and to take it would start the lane again behind its back.
func (s *session) outgrown(hello *wire.Hello) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := progress{hello.Epoch, hello.Heard}
	return s.id == hello.Session && !s.unclaimed && (at.epoch < s.outset.epoch || at.heard < s.lane.first || at == s.outset && s.lane.first > 0)
}

// attach gives the session a connection, and carries on where the client left off if it can.
func (s *session) attach(link *Link, hello *wire.Hello, welcome wire.Welcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	same := s.id == hello.Session && hello.Epoch <= s.epoch
	s.unclaimed = false
	if !same {
		// What it sent to a session that is gone may have been carried out, so none of that is taken again.
		s.outlived = s.id == hello.Session
		s.epoch = max(s.epoch, hello.Epoch) // never back, since a stream starts over only for an epoch that is new to it
		s.id, s.lastCommand, s.firstEpoch = hello.Session, hello.Commands, s.epoch+1
		s.stranger, s.rolledBack, s.toldOfIt = hello.Epoch > 0, false, 0
	}
	s.rolledBack = s.rolledBack || hello.Epoch < s.toldOfIt
	switch at, intact := (progress{hello.Epoch, hello.Heard}), same && !s.broken; {
	case intact && at == s.outset && s.lane.rewind(0): // it may have missed the welcome that said that the count starts again
	case intact && s.lane.rewind(hello.Heard):
		welcome.Resumed = true
	default:
		s.lane, s.unanswered, s.wanted, s.broken, s.outset = lane{}, nil, nil, false, at
	}
	s.link, s.told, s.spoke = link, false, true
	link.Socket.Send(wire.Marshal(&welcome))
	link.session.Store(s)
	s.flush(s.lane.earlier)
}

// recall gives a stranger back its place from what its character says. sameStay says that it never left its world.
func (s *session) recall(standing resume.State, sameStay bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stranger {
		return
	}
	s.stranger, s.rolledBack = false, standing.Session != s.id || !standing.Settled || s.outlived && sameStay
	if standing.Session == s.id {
		s.lastCommand = standing.LastCommand
		if sameStay && standing.FirstEpoch > 0 {
			s.firstEpoch = min(standing.FirstEpoch, s.epoch+1) // the client may never have heard of that epoch
		}
	}
}

// detach sends what it can before a goodbye, if there is one, and lets go of the connection.
func (s *session) detach(goodbye *wire.Goodbye) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if goodbye != nil && (goodbye.Code == wire.Shutdown || s.stay == nil) {
		s.flush(s.lane.end())
	}
	s.link.close(goodbye)
	s.link = nil
}

// release puts the inputs of a client that has gone to neutral.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stay != nil {
		s.stay.mailbox.Post(tick.Act{Kind: tick.Release})
	}
}

// begin starts a stay. sameStay says that the player never left that world.
func (s *session) begin(stay *stay, sameStay bool, backlog *Backlog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !sameStay || !s.midStay {
		s.firstEpoch = s.epoch + 1
	}
	s.stay, s.told, s.midStay = stay, false, false
	s.backlog = backlog
}

// spoil marks a session as one that no other server may carry on with.
func (s *session) spoil() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stranger = true
}

// tell has the client enter its world, under a new epoch.
func (s *session) tell() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch++
	s.link.flow.startOver()
	enter := s.stay.enter
	enter.Epoch, enter.LastCommand, enter.RolledBack = s.epoch, s.lastCommand, s.rolledBack
	if len(s.wanted) > 0 {
		enter.LastCommand = s.wanted[0] - 1
	}
	if s.rolledBack {
		s.toldOfIt = s.epoch
	}
	s.told, s.rolledBack, s.stranger = true, false, false
	s.link.Socket.Send(wire.Marshal(&enter))
}

// exit ends a stay. Its last notices go at once, so that they come before the next enter however far behind the client is.
func (s *session) exit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stay, s.told, s.lane.earlier = nil, false, s.lane.end()
	s.flush(s.lane.earlier)
}
