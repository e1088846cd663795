package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
)

// Concerns reports whether a tick has anything for Before or After. Most have not, and so need no lock.
func Concerns(out *tick.Out) bool {
	return len(out.Entered)+len(out.Left)+len(out.Travels)+len(out.Tickets)+len(out.Disconnects) > 0 || out.Label != nil || out.Closed
}

// Before takes a tick before the world's stream does.
func (d *Directory) Before(w *World, out *tick.Out) {
	w.shut = w.shut || out.Closed // before anyone is told, so that one who comes straight back gets a new run
	for _, entry := range out.Entered {
		d.enter(w.seats[entry.Seat], entry.Entity)
	}
}

// Client returns the client of a seat that has entered in the tick that Before was last given.
func (w *World) Client(number tick.Seat) replicate.Client { return w.seats[number].stay }

// Player returns the player whose character is in the world at a seat, or "".
func (w *World) Player(number tick.Seat) string {
	if s := w.seats[number]; s != nil && !s.spectator && (s.phase == present || s.phase == leaving) {
		return s.player
	}
	return ""
}

// After takes a tick after the stream, which has by then queued the leavers' last notices.
func (d *Directory) After(w *World, out *tick.Out) {
	d.followUp(w, out.Closed)
	for _, travel := range out.Travels { // those for which the world has not waited to be asked to let go
		if travel.AlreadyLeft {
			d.catchUp(w, travel)
		} else if out.Closed {
			d.travel(w, travel)
		}
	}
	for _, leave := range out.Left {
		if s := w.seats[leave.Seat]; s != nil && s.phase == joining {
			d.refused(s, goodbyeFor(leave))
		} else if s != nil {
			d.left(s, leave)
		}
	}
	for _, number := range out.Disconnects {
		if s := w.seats[number]; s != nil && s.phase == present && s.link != nil {
			d.Drop(s.link, wire.NewGoodbye(wire.Crashed, "the game's code failed on this player"), false)
		}
	}
	d.noteTickets(w, out.Tickets)
	for _, travel := range out.Travels {
		if !travel.AlreadyLeft && !out.Closed {
			d.enquire(w, travel)
		}
	}
	if out.Label != nil {
		w.label = *out.Label
	}
}

// Saved takes a save that has been committed.
func (d *Directory) Saved(w *World, save *tick.Save) {
	if save.Delete {
		w.movesTo = 0 // nothing is left to move
	}
	for _, answer := range save.CommandResults {
		if s := w.seats[answer.To[0]]; s != nil {
			s.session.result(answer)
			w.Inbox.Nudge()
		}
	}
	for _, holding := range save.Characters {
		if holding.Leaving {
			s := w.seats[holding.Seat]
			s.character = &holding.Character
			d.released(s)
		}
	}
	for _, number := range save.LeftSpectators {
		if s := w.seats[number]; s != nil {
			d.released(s)
		}
	}
}

func (d *Directory) enter(s *seat, entity uint64) {
	w, j := s.world, s.journey
	s.stay = &stay{session: &s.session, inbox: w.Inbox, mailbox: w.Inbox.Mailbox(s.number), enter: wire.Enter{
		Kind: w.ID.Kind, Key: w.ID.Key, TickRate: w.Kind.TickRate, Self: entity, Side: w.Kind.Side(), Walls: w.Kind.Walls(),
	}}
	s.phase, s.entered, s.journey, s.home = present, true, nil, j.homeOf(s)
	s.resumed = j.carried != nil || j.held && resume.Of(s.character).Present
	if !w.Kind.Unsaved {
		s.character = nil // the world has the truth now
	}
	s.session.begin(s.stay, s.resumed, &d.Backlog)
	if d.evictIfDue(s) {
		return
	}
	if s.link != nil {
		d.show(s)
	} else {
		d.tellWorld(s)
	}
}

// show has a client enter the world that its player is in.
func (d *Directory) show(s *seat) {
	if s.recall != nil && !s.spectator { // who has no character to say how the last server ended
		s.session.recall(*s.recall, s.resumed)
		s.recall = nil
	}
	s.session.tell()
	d.tellWorld(s)
}

func (d *Directory) tellWorld(s *seat) {
	links := linksOf(s)
	s.world.Inbox.Send(func(in *tick.In) { in.Connections = append(in.Connections, links...) })
}

func linksOf(seats ...*seat) (links []tick.ConnectionChange) {
	for _, s := range seats {
		link := tick.ConnectionChange{Seat: s.number, Connected: s.connected(), Session: s.session.id, FirstEpoch: s.session.firstEpoch, LoginHash: s.wish}
		link.Account = s.account
		if s.phase == joining {
			link.FirstEpoch = s.session.epoch + 1
		}
		links = append(links, link)
	}
	return links
}

// evictIfDue has a player who is present leave, if their time there is over, and reports whether it is.
func (d *Directory) evictIfDue(s *seat) bool {
	var cause tick.LeaveCause
	switch {
	case s.phase != present:
		return false
	case len(s.lockers) > 0:
		cause = tick.Kicked
	case s.quit, s.link != nil && s.login.wish != s.wish:
		cause = tick.Quit
	case s.link == nil && s.expected.client == 0 && d.shell.Now().Sub(s.since) >= s.world.Kind.Grace && !d.stopping:
		cause = tick.Dropped
	default:
		return false
	}
	s.phase = leaving
	s.session.exit()
	s.stay.mailbox.Leave(cause)
	return true
}

// refused takes back a seat, with its party, that a world would not have.
func (d *Directory) refused(s *seat, why *wire.Goodbye) {
	j, w := s.journey, s.world
	party := slices.DeleteFunc(slices.Clone(j.seats), func(other *seat) bool { return other.journey != j })
	for _, member := range party {
		delete(w.seats, member.number)
		member.phase, member.world, member.journey = reserved, nil, nil
		d.vacate(w, member.spectator)
	}
	if w.movesTo != 0 && (why.Code == wire.Shutdown || why.Code == wire.Closed) {
		d.rebook(j, party)
	} else {
		d.turnBack(j, party, why)
	}
}

func (d *Directory) left(s *seat, leave tick.Leave) {
	w, asked := s.world, s.phase == leaving
	s.phase, s.ticket = saving, nil
	d.vacate(w, s.spectator)
	s.session.exit()
	if s.link != nil {
		s.since = d.shell.Now()
	}
	onward := leave.To == s.sentTo || w.shut && leave.To == (tick.WorldID{}) // a world that closes leaves it to the journey
	if s.sentTo != (tick.WorldID{}) && (leave.Cause != tick.Travelled || !onward) {
		asked = false // the world had other plans, which came first
		d.withdraw(s)
	}
	s.sentTo = (tick.WorldID{})
	switch {
	case asked:
	case leave.Cause != tick.Travelled:
		s.goodbye = goodbyeFor(leave)
		if s.link != nil && !s.session.waiting() {
			d.detach(s, s.goodbye)
		}
	case leave.To != (tick.WorldID{}): // home, which if it cannot be had leaves them to Route
		s.home = tick.WorldID{}
		d.book(&journey{origin: w.ID, forced: true}, []*seat{s}, leave.To)
	}
	if w.Kind.Unsaved || s.spectator && !s.session.waiting() {
		d.released(s)
	}
}

// released follows a seat's leaving, once that is in the store.
func (d *Directory) released(s *seat) {
	delete(s.world.seats, s.number)
	d.outdate(s, s.world.ID)
	s.world, s.resumed = nil, false
	s.session.writeOff(wire.Left, leftText)
	switch {
	case s.journey != nil:
		s.phase = reserved
		d.setOff(s.journey)
	case s.goodbye != nil:
		d.turnAway(s, s.goodbye)
	default:
		d.free(s)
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
