package players

import (
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/worlds"
)

// seat is the one record of a player who is anywhere on this server. While it lasts, nobody else
// loads or writes their character.
type seat struct {
	player  string
	account string // The account that is linked to the player, if there is one.
	state   state
	session session.Session
	request uint64 // The number of the driver's request that is awaited. Other answers are ignored.

	// The client.
	conn     *session.Conn   // It is nil while the client is away.
	welcome  *pendingWelcome // It is not nil while conn has not been given to the session.
	expected expectedClient
	login    login     // What the client last asked for.
	since    time.Time // When the client last came or went, or was last left without a world.
	quit     bool      // The client will not come back, so the player gets no grace period.

	// The world that it is in, from joining to saving.
	world   *occupancy
	number  tick.Seat
	visit   *session.Visit
	mailbox *scheduler.Mailbox
	ticket  *ticket // Its place in a queue, or nil.

	// How it came to be where it is.
	loginHash uint64 // The hash of the login that brought it here.
	spectator bool
	entered   bool         // It has been in some world.
	sameVisit bool         // The player never left this world, which has only restarted or moved.
	home      tick.WorldID // Where SendHome leads.
	match     *matchPlace  // How it came to the last match that it was sent to.

	// Where it goes next.
	transfer *transfer
	sentTo   tick.WorldID  // The destination that the world which it is leaving has been told.
	returnTo tick.WorldID  // The world that failed or moved under it.
	goodbye  *wire.Goodbye // What to say once its leaving is saved.
	lockers  []func()      // Those who wait for its character, in order.

	character *tick.Character // As it is in the store. It is nil while a saved world has it.
	// saved is what the character says of its last session. It is nil once a client has been
	// reconciled with it.
	saved *resume.State
}

// newSeat adds a seat whose character has not been read.
func (d *Directory) newSeat(player string) *seat {
	s := &seat{player: player, saved: &resume.State{}}
	d.seats[player] = s
	return s
}

// isWaiting reports whether time may change the seat: it lacks either a client or a running world.
func (s *seat) isWaiting() bool {
	return s.conn == nil || s.state != present || s.world.State() == worlds.Failed
}

// cancelRequests has the driver's answers to all earlier requests ignored.
func (s *seat) cancelRequests() { s.request++ }

// release is for a seat that is in no world and on no transfer. It goes to whoever waits for its
// character, or else starts again for its client, or else ends.
func (d *Directory) release(s *seat) {
	d.transition(s, released)
	s.cancelRequests()
	switch {
	case len(s.lockers) > 0:
		d.transition(s, lockGranted)
		s.lockers[0]()
	case d.stopping() && s.conn != nil:
		d.turnAway(s, nil)
	case d.stopping():
		d.suspend(s)
		d.remove(s)
	case s.conn != nil || s.expected.session != 0:
		d.load(s)
	default:
		d.remove(s)
	}
}

func (d *Directory) remove(s *seat) {
	d.transition(s, removed)
	delete(d.seats, s.player)
}

// turnAway says goodbye to the client of a seat that is in no world, and releases the seat.
func (d *Directory) turnAway(s *seat, goodbye *wire.Goodbye) {
	if d.stopping() {
		goodbye = worlds.ShuttingDown()
	}
	d.dismissClient(s, goodbye)
	d.release(s)
}

// evictIfDue asks a world to let go of a player whose time there is over, and reports whether it did.
func (d *Directory) evictIfDue(s *seat) bool {
	var cause tick.LeaveCause
	switch {
	case s.state != present:
		return false
	case len(s.lockers) > 0:
		cause = tick.Kicked
	case s.quit, s.conn != nil && s.login.hash != s.loginHash: // The client has asked for something else.
		cause = tick.Quit
	case d.graceIsOver(s):
		cause = tick.Dropped
	default:
		return false
	}
	d.transition(s, leaveAsked)
	s.session.EndVisit()
	s.mailbox.Leave(cause)
	return true
}

func (d *Directory) graceIsOver(s *seat) bool {
	away := s.conn == nil && s.expected.session == 0
	return away && !d.stopping() && d.now().Sub(s.since) >= s.world.Kind.Grace
}

// restartTimeout gives a client that has just lost its world the whole LoginTimeout to get another.
func (d *Directory) restartTimeout(s *seat) {
	if s.conn != nil {
		s.since = d.now()
	}
}

// Lock takes a player out of their world, if they are in one, and then calls granted, which must not
// wait. Nobody has the character from then until Unlock.
func (d *Directory) Lock(player string, goodbye *wire.Goodbye, granted func()) {
	s, known := d.seats[player]
	if !known {
		s = d.newSeat(player)
	}
	s.lockers = append(s.lockers, granted)
	d.dismissClient(s, goodbye)
	switch {
	case !known:
		d.load(s) // The store may say that a world which is on its way back has the character.
	case s.state == present:
		d.evictIfDue(s)
	default:
		d.abandonLogin(s)
	}
}

// Unlock ends what Lock granted.
func (d *Directory) Unlock(player string) {
	s := d.seats[player]
	if s == nil || len(s.lockers) == 0 {
		return // The seat went in a Restart.
	}
	s.lockers = s.lockers[1:]
	s.returnTo = tick.WorldID{}
	d.markStale(s, tick.WorldID{})
	d.release(s)
}
