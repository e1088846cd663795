package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// Concerns reports whether a tick has anything for BeforeStream or AfterStream. Most ticks have not,
// and so need no lock.
func Concerns(out *tick.Out) bool {
	changes := len(out.Entered) + len(out.Left) + len(out.Travels) + len(out.Tickets) + len(out.Disconnects)
	return changes > 0 || out.Label != nil || out.Closed
}

// BeforeStream takes a tick before the world's stream does. It begins the visits of those who entered.
func (d *Directory) BeforeStream(run *worlds.Run, out *tick.Out) {
	if out.Closed {
		// This comes before anyone is told, so that a player who comes straight back gets a new run.
		d.Worlds.Close(run)
	}
	for _, entry := range out.Entered {
		d.enter(d.occupancy[run].seats[entry.Seat], entry.Entity)
	}
}

// Client returns the stream's client for a seat that entered in the tick that BeforeStream last took.
func (d *Directory) Client(run *worlds.Run, number tick.Seat) replicate.Client {
	return d.occupancy[run].seats[number].visit
}

// AfterStream takes a tick after the stream, which has by then queued the leavers' last messages.
func (d *Directory) AfterStream(run *worlds.Run, out *tick.Out) {
	w := d.occupancy[run]
	d.startPendingTravels(w, out.Closed)
	// The travels of those who leave in this tick are booked before their leaves are taken.
	for _, travel := range out.Travels {
		if travel.AlreadyLeft {
			d.bookDeparted(w, travel)
		} else if out.Closed {
			d.startTravel(w, travel)
		}
	}
	for _, leave := range out.Left {
		d.takeLeave(w.seats[leave.Seat], leave)
	}
	for _, number := range out.Disconnects {
		if s := w.seats[number]; s != nil && s.state == present && s.conn != nil {
			d.Drop(s.conn, wire.NewGoodbye(wire.Crashed, "the game's code failed on this player"))
		}
	}
	d.queues.update(w, out.Tickets, d.now())
	for _, travel := range out.Travels {
		if !travel.AlreadyLeft && !out.Closed {
			d.queueTravel(w, travel)
		}
	}
	if out.Label != nil {
		d.Worlds.SetLabel(run, *out.Label)
	}
}

// Saved takes a save that has been committed. It answers the durable commands in it, and lets the
// players whose leaving is in it go on.
func (d *Directory) Saved(run *worlds.Run, save *tick.Save) {
	w := d.occupancy[run]
	if save.Delete {
		run.MovesTo = 0 // Nothing is left to move.
	}
	if save.Header.Retained && worlds.IsSecret(run.ID) && !d.peers.HasPeers() {
		d.Worlds.SetRetained(run.ID, !save.Delete)
	}
	for _, result := range save.CommandResults {
		if s := w.seats[result.To[0]]; s != nil {
			s.session.Result(result)
			run.Inbox.Nudge()
		}
	}
	for _, held := range save.Characters {
		if held.Leaving {
			s := w.seats[held.Seat]
			s.character = &held.Character
			d.finishLeaving(s)
		}
	}
	for _, number := range save.LeftSpectators {
		if s := w.seats[number]; s != nil {
			d.finishLeaving(s)
		}
	}
}

// enter follows a world's letting a player in.
func (d *Directory) enter(s *seat, entity uint64) {
	d.transition(s, joined)
	w, t := s.world, s.transfer
	s.transfer = nil
	s.entered = true
	s.home = t.homeOf(s)
	s.sameVisit = t.carried != nil || t.reason == forResume && resume.Of(s.character).Present
	if !w.Kind.Unsaved {
		s.character = nil // The world has the true one now.
	}
	s.mailbox = w.Inbox.Mailbox(s.number)
	s.visit = s.session.BeginVisit(wire.Enter{
		Kind:     w.ID.Kind,
		Key:      w.ID.Key,
		TickRate: w.Kind.TickRate,
		Self:     entity,
		Side:     w.Kind.Side(),
		Walls:    w.Kind.Walls(),
	}, s.mailbox, &d.Budget, s.sameVisit)

	switch {
	case d.evictIfDue(s):
	case s.conn != nil:
		d.showWorld(s)
	default:
		d.reportConnection(s)
	}
}

// showWorld has a client enter the world that its player is in.
func (d *Directory) showWorld(s *seat) {
	if s.saved != nil && !s.spectator { // A spectator has no character to say how the last server ended.
		s.session.Reconcile(*s.saved, s.sameVisit)
		s.saved = nil
	}
	s.session.SendEnter()
	d.reportConnection(s)
}

// reportConnection tells a player's world whether they have a client.
func (d *Directory) reportConnection(s *seat) {
	changes := connectionsOf(s)
	s.world.Inbox.Send(func(in *tick.In) { in.Connections = append(in.Connections, changes...) })
}

func connectionsOf(seats ...*seat) (changes []tick.ConnectionChange) {
	for _, s := range seats {
		current := s.session.State()
		// A client that is only following its seat from another node has not dropped.
		following := s.expected.session != 0 && s.expected.session == current.ID
		change := tick.ConnectionChange{
			Seat:       s.number,
			Connected:  s.conn != nil || following,
			Session:    current.ID,
			FirstEpoch: current.FirstEpoch,
			LoginHash:  s.loginHash,
			Account:    s.account,
		}
		if s.state == joining {
			change.FirstEpoch = current.Epoch + 1
		}
		changes = append(changes, change)
	}
	return changes
}

// takeLeave takes a world's word that it does not have a player. The seat is nil if it has already
// been sent back with its party.
func (d *Directory) takeLeave(s *seat, leave tick.Leave) {
	switch {
	case s == nil:
	case s.state == joining:
		d.refuseJoin(s, goodbyeFor(leave))
	default:
		d.leave(s, leave)
	}
}

// refuseJoin takes back a seat, with its party, that a world would not have.
func (d *Directory) refuseJoin(s *seat, why *wire.Goodbye) {
	t, w := s.transfer, s.world
	party := slices.DeleteFunc(slices.Clone(t.seats), func(other *seat) bool { return other.transfer != t })
	for _, member := range party {
		d.transition(member, joinRefused)
		delete(w.seats, member.number)
		member.world = nil
		member.transfer = nil
		d.vacate(w, member)
	}
	stoppedForMove := w.MovesTo != 0 && (why.Code == wire.Shutdown || why.Code == wire.Closed)
	if stoppedForMove {
		d.rebook(t, party)
	} else {
		d.sendBack(t, party, why)
	}
}

// leave follows a world's letting a player go.
func (d *Directory) leave(s *seat, leave tick.Leave) {
	w := s.world
	asked := s.state == leaving
	d.transition(s, left)
	s.ticket = nil
	d.vacate(w, s)
	s.session.EndVisit()
	d.restartTimeout(s)

	// A world that closes sends its travellers nowhere, and so leaves them to their transfers.
	asPlanned := leave.To == s.sentTo || !w.Accepting() && leave.To.IsZero()
	if !s.sentTo.IsZero() && (leave.Cause != tick.Travelled || !asPlanned) {
		asked = false // The world had other plans for the player, which came first.
		d.withdraw(s)
	}
	s.sentTo = tick.WorldID{}
	if !asked {
		d.followWorldsDecision(s, leave)
	}

	nothingToSave := w.Kind.Unsaved || s.spectator && !s.session.HasUnanswered()
	if nothingToSave {
		d.finishLeaving(s)
	}
}

// followWorldsDecision deals with a leave that the directory did not ask for.
func (d *Directory) followWorldsDecision(s *seat, leave tick.Leave) {
	switch {
	case leave.Cause != tick.Travelled:
		s.goodbye = goodbyeFor(leave)
		if s.conn != nil && !s.session.HasUnanswered() {
			d.detach(s, s.goodbye)
		}
	case !leave.To.IsZero():
		// The player has been sent home. If that cannot be booked, Route is asked instead.
		s.home = tick.WorldID{}
		d.book(&transfer{reason: forHome, origin: s.world.ID}, []*seat{s}, leave.To)
	}
}

// finishLeaving follows a seat's leaving, once that is in the store.
func (d *Directory) finishLeaving(s *seat) {
	delete(s.world.seats, s.number)
	d.markStale(s, s.world.ID)
	s.world = nil
	s.sameVisit = false
	s.session.FailAsLeft()
	switch {
	case s.transfer != nil:
		d.transition(s, leaveSaved)
		d.joinIfReady(s.transfer)
	case s.goodbye != nil:
		d.turnAway(s, s.goodbye)
	default:
		d.release(s)
	}
}

func goodbyeFor(leave tick.Leave) *wire.Goodbye {
	code := wire.Closed
	switch leave.Cause {
	case tick.Kicked:
		code = wire.Kicked
	case tick.Stopped:
		code = wire.Shutdown
	case tick.Denied:
		code = wire.Denied
	case tick.Unsaved:
		code = wire.Busy
	}
	return wire.NewGoodbye(code, leave.Text)
}
