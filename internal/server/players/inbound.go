package players

import (
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// followTime is how long a client that has been sent to this node counts as connected before it is.
const followTime = 5 * time.Second

// expectedClient is a client that is on its way from another node.
type expectedClient struct {
	session uint64 // Its session id, or 0 if no client is expected.
	until   time.Time
	goodbye *wire.Goodbye // What to tell it, if its seat has ended meanwhile.
}

// Receive takes a hand-off from another node, with its players' characters as the store has them. No
// seat in it may be here already.
func (d *Directory) Receive(h *HandOff, characters map[string]*tick.Character) {
	if h.Moves {
		d.receiveWorld(h, characters)
		return
	}
	t := h.transfer(d.now())
	var party []*seat
	for _, state := range h.Seats {
		s := d.unpack(state, characters[state.Player])
		d.transition(s, placeReserved)
		party = append(party, s)
		if state.Match != nil {
			t.matched[s] = matchPlace{Match: *state.Match, origin: state.Origin}
		}
	}
	if h.Returned != "" {
		d.sendBack(t, party, wire.NewGoodbye(wire.Busy, h.Returned))
	} else {
		d.rebook(t, party)
	}
}

// receiveWorld opens a world that has moved here. A saved world takes back the players whom it holds,
// as after a restart.
func (d *Directory) receiveWorld(h *HandOff, characters map[string]*tick.Character) {
	run, refusal := d.Open(h.World)
	if refusal == nil {
		run.Sought = false
		run.Incoming = h.Handover
		run.IncomingCheckpoint = h.Checkpoint
	}
	seats := map[string]*seat{}
	for _, state := range h.Seats {
		seats[state.Player] = d.unpack(state, characters[state.Player])
	}
	if refusal == nil && h.Handover != nil {
		for _, held := range h.Handover.Characters {
			if s := seats[held.Player]; s != nil {
				delete(seats, held.Player)
				d.carryIn(s, run.ID, &held.Character)
			}
		}
	}
	for _, s := range sortedWhere(seats, everySeat) {
		if s.loginHash == s.login.hash {
			s.returnTo = h.World
		}
		d.load(s)
	}
}

// carryIn puts a player back in an Unsaved world as they were there. Their seat keeps the character
// that they first entered it with.
func (d *Directory) carryIn(s *seat, id tick.WorldID, character *tick.Character) {
	if s.saved != nil {
		*s.saved = resume.Of(character)
	}
	d.bookAlone(s, &transfer{reason: forResume, carried: character}, id)
}

// unpack is the reverse of pack.
func (d *Directory) unpack(state SeatState, character *tick.Character) *seat {
	now := d.now()
	s := &seat{
		player:    state.Player,
		account:   state.Account,
		expected:  expectedClient{session: state.Client, until: now.Add(followTime)},
		login:     login{params: state.Params, spectator: state.AskedToWatch, hash: state.AskedLoginHash},
		since:     now.Add(-state.Away),
		quit:      state.Quit,
		loginHash: state.LoginHash,
		spectator: state.Spectator,
		entered:   state.Entered,
		home:      state.Home,
	}
	s.session.Restore(state.Session, d.game.Manifest.Messages)
	if state.Unreconciled {
		s.saved = new(resume.Of(character))
	}
	if !s.spectator {
		s.character = character
	}
	d.seats[s.player] = s
	return s
}

// stopExpecting starts the grace period of a player whose client has not followed in time.
func (d *Directory) stopExpecting(s *seat, now time.Time) {
	if s.expected.session == 0 || now.Before(s.expected.until) {
		return
	}
	s.expected = expectedClient{}
	s.since = now
	if s.state == present {
		d.reportConnection(s)
	}
}

// keepFarewell has a goodbye wait for a client that is still on its way from another node.
func (d *Directory) keepFarewell(s *seat, goodbye *wire.Goodbye) {
	if s.expected.session != 0 && goodbye != nil {
		s.expected.goodbye = goodbye
		d.farewells[s.player] = s.expected
	}
	s.expected = expectedClient{}
}

// takeFarewell returns the goodbye that waits for a client, or nil.
func (d *Directory) takeFarewell(player string, hello *wire.Hello) *wire.Goodbye {
	kept := d.farewells[player]
	delete(d.farewells, player)
	if kept.session != hello.Session {
		return nil
	}
	return kept.goodbye
}
