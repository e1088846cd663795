// Package session is the server's side of the conversation with one client. A [Session] outlasts
// connections and worlds. It takes each command once and answers it once, and it delivers each reliable
// message once and in order. A [Conn] is one connection, and a [Visit] is the time in one world.
//
// The package starts no goroutine, reads no clock and never waits for a client.
package session

import (
	"sync"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Session is the conversation with one client. Its zero value has had no client yet. Any goroutine
// may use it.
type Session struct {
	mu    sync.Mutex
	conn  *Conn  // It is nil while the client is away.
	visit *Visit // It is nil between worlds.
	// entered is the visit that the current connection has been sent an Enter for. Frames and inputs
	// pass only while that is the current visit.
	entered *Visit

	id         uint64 // The client chose it. It is 0 until there has been a client.
	epoch      uint64 // The epoch of the last Enter.
	firstEpoch uint64 // The first epoch of this visit. An older command was meant for another world.

	client   clientSync
	restored restored
	rollback rollback
	commands commandLog
	channel  reliableChannel
	budget   *Budget // It limits the channel. It is nil until the first visit.
}

// clientSync says how the client's idea of the session differs from ours.
type clientSync uint8

const (
	clientInSync  clientSync = iota // The client has seen only what this session sent.
	clientUnknown                   // The client comes from a session that this server does not have.
	clientAhead                     // We restored an older state, and the client has seen more.
)

// restored holds what a session that came from another server is still waiting for.
type restored uint8

const (
	awaitsClient restored = 1 << iota // It has had no connection on this server.
	awaitsWorld                       // It has been in no world on this server.
)

// rollback tracks telling the client that its world has gone back to an earlier state.
type rollback struct {
	untold    bool   // The next Enter must say so.
	toldEpoch uint64 // The epoch of the last Enter that said so, which the client may have missed.
	succeeded uint64 // The client's latest hello said that the command of this number had succeeded.
}

// State is what a world stores with a character, so that the session can be resumed after a crash.
type State struct{ ID, Epoch, FirstEpoch uint64 }

// State returns the session's id and epochs.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return State{ID: s.id, Epoch: s.epoch, FirstEpoch: s.firstEpoch}
}

// IsStale reports whether a hello is older than what the session has since heard from the same
// client. The client has given up on that connection, and to take it would restart the reliable
// channel without the client's knowing.
func (s *Session) IsStale(hello *wire.Hello) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id != hello.Session || s.restored&awaitsClient != 0 {
		return false
	}
	return s.channel.hasPassed(progress{hello.Epoch, hello.Heard})
}

// Attach gives the session a connection, and sends the welcome. The session carries on where the
// client left off if it can.
func (s *Session) Attach(conn *Conn, hello *wire.Hello, welcome wire.Welcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restored &^= awaitsClient
	s.rollback.succeeded = hello.Succeeded
	known := s.id == hello.Session && hello.Epoch <= s.epoch
	if !known {
		s.adoptClient(hello)
	}
	if hello.Epoch < s.rollback.toldEpoch {
		s.rollback.untold = true
	}

	client := progress{hello.Epoch, hello.Heard}
	intact := known && !s.channel.overflowed
	switch {
	case intact && client == s.channel.start && s.channel.rewind(0):
		// The client may have missed the welcome that restarted the channel, so it is told again.
	case intact && s.channel.rewind(hello.Heard):
		welcome.Resumed = true
	default:
		s.channel = reliableChannel{start: client}
		s.commands.forgetPending()
	}

	s.conn = conn
	s.entered = nil
	conn.flow.sentSinceCheck = true
	conn.Socket.Send(wire.Marshal(&welcome))
	conn.session.Store(s)
	s.flush(s.channel.beforeVisit)
}

// adoptClient starts over with a client whose session this is not, or not exactly.
func (s *Session) adoptClient(hello *wire.Hello) {
	switch {
	case hello.Epoch == 0:
		s.client = clientInSync
	case hello.Session == s.id:
		s.client = clientAhead
	default:
		s.client = clientUnknown
	}
	s.id = hello.Session
	// The epoch never goes back. A world's stream sends a whole view only when the epoch changes, so an
	// epoch that came twice would leave the client without one.
	s.epoch = max(s.epoch, hello.Epoch)
	s.firstEpoch = s.epoch + 1
	// What the client sent to a session that is gone may have been carried out, so none is taken again.
	s.commands.last = hello.Commands
	s.rollback = rollback{succeeded: hello.Succeeded}
}

// Reconcile compares a client that this session does not know exactly with what was saved with its
// character. sameVisit says that the character never left the world that it is in now.
func (s *Session) Reconcile(saved resume.State, sameVisit bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == clientInSync {
		return
	}
	sameClient := saved.Session == s.id
	// A journal that has lost its end, as in a power cut, is replayed to what looks like a clean stop.
	clientSawMore := sameVisit && (s.client == clientAhead || s.rollback.succeeded > saved.LastCommand)
	s.rollback.untold = !sameClient || !saved.Settled || clientSawMore
	s.client = clientInSync
	if !sameClient {
		return
	}
	s.commands.last = saved.LastCommand
	if sameVisit && saved.FirstEpoch > 0 {
		// The client may never have heard of the saved epoch.
		s.firstEpoch = min(saved.FirstEpoch, s.epoch+1)
	}
}

// Detach sends what it can, then the goodbye if there is one, and lets go of the connection.
func (s *Session) Detach(goodbye *wire.Goodbye) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if goodbye != nil && (goodbye.Code == wire.Shutdown || s.visit == nil) {
		s.flush(s.channel.end())
	}
	s.conn.Close(goodbye)
	s.conn = nil
	s.entered = nil
}

// ReleaseInputs sets the inputs of a client that has gone to neutral.
func (s *Session) ReleaseInputs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.visit != nil {
		s.visit.mailbox.Post(tick.Act{Kind: tick.Release})
	}
}

// Invalidate marks a session as one that no other server may carry on with.
func (s *Session) Invalidate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = clientUnknown
}
