package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Ending is how a run ended.
type Ending uint8

// The endings.
const (
	Closed   Ending = iota
	Failed          // it goes back to its last save
	Unloaded        // it never began
	Missing         // it was Sought, and no node has it
)

// Ended says that a world will write nothing more. It reports whether anyone was left in it.
func (d *Directory) Ended(w *World, how Ending) (occupied bool) {
	if w.Kind.Unsaved && w.State == nil {
		w.movesTo = 0 // it closed before it could move
	}
	d.unlist(w)
	if how == Closed && w.movesTo != 0 && !d.stopping {
		d.moveOut(w)
	}
	left := sortedWhere(w.seats, func(*seat) bool { return true })
	refusal := wire.NewGoodbye(wire.Closed, "the world has closed")
	if how == Unloaded {
		refusal = wire.NewGoodbye(wire.Crashed, "the world could not be loaded; the server's log says why")
	}
	for _, s := range left {
		if s.world == w { // or it has gone with its party
			d.strand(s, how, refusal)
		}
	}
	for _, j := range slices.Clone(w.journeys) {
		d.divert(j, how, refusal)
	}
	return len(left) > 0
}

func (d *Directory) unlist(w *World) {
	w.shut = true
	if d.worlds[w.ID] == w {
		delete(d.worlds, w.ID)
	}
	if d.secret[w.ID.Key] == w {
		delete(d.secret, w.ID.Key)
	}
	d.running--
	delete(d.opening, w)
}

// strand deals with a seat whose world has ended under it.
func (d *Directory) strand(s *seat, how Ending, refusal *wire.Goodbye) {
	w := s.world
	if how != Failed && s.phase == joining {
		d.refused(s, refusal)
		return
	}
	wasIn, wasLeaving := s.phase != joining, s.phase == saving && s.journey == nil
	newcomer := !wasIn && s.journey.routed && !isSecret(w.ID) // who has no claim on a place in the next run
	delete(w.seats, s.number)
	s.world, s.ticket = nil, nil
	if s.phase == joining {
		s.home, s.journey = s.journey.homeOf(s), nil
	}
	s.sentTo = tick.WorldID{}
	d.withdraw(s)
	d.outdate(s, w.ID)
	if d.stopping { // what has no answer is sent again after the restart
		if how == Failed {
			s.session.spoil()
		}
		d.turnAway(s, nil)
		return
	}
	s.session.exit()
	s.since = d.shell.Now()
	if wasIn {
		s.session.writeOff(wire.RolledBack, "the world was rolled back before the command was answered")
	}
	if s.goodbye != nil {
		d.turnAway(s, s.goodbye)
	} else if len(s.lockers) == 0 && (wasLeaving || s.quit) {
		d.free(s)
	} else {
		if !newcomer && s.wish == s.login.wish { // or they have since asked for something else
			s.back = w.ID
		}
		d.load(s)
	}
}

// divert deals with a journey whose world has ended before it set off.
func (d *Directory) divert(j *journey, how Ending, refusal *wire.Goodbye) {
	to, moved, party := j.to.ID, j.to.movesTo != 0, d.cancel(j)
	if len(party) == 0 {
		return
	}
	if how == Missing && !j.forced {
		refusal = noSuchWorld()
	}
	if how == Failed || how == Closed && (moved || !isSecret(to)) || how == Missing && d.secret[to.Key] != nil {
		d.rebook(j, party)
	} else {
		d.turnBack(j, party, refusal)
	}
}
