package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// Ending is how a run of a world ended.
type Ending uint8

// The endings.
const (
	Closed   Ending = iota // It had its last tick and its last save.
	Failed                 // It starts again from its journal, or its last save.
	Unloaded               // It could not be loaded, and never began.
	Missing                // It is a secret world that was only looked for, and no node has it.
)

// Fail says that a world has failed, and will have no further tick. If final is set, or it has failed
// too often, the world will not be opened again, and the result says so.
func (d *Directory) Fail(run *worlds.Run, final bool) (stopped bool) {
	for _, s := range d.occupancy[run].seats {
		d.restartTimeout(s)
	}
	d.Worlds.Fail(run, final, d.now())
	return d.Worlds.FailedTooOften(run.ID)
}

// Ended says that a run will write nothing more. It reports whether anyone was left in it.
func (d *Directory) Ended(run *worlds.Run, how Ending) (occupied bool) {
	if run.Kind.Unsaved && run.Outgoing == nil {
		run.MovesTo = 0 // It closed before it could move.
	}
	w := d.occupancy[run]
	if how == Closed && run.MovesTo != 0 && !d.stopping() {
		d.forget(w, worlds.Moved)
		d.handOffWorld(w)
	} else {
		d.forget(w, worlds.Ended)
	}

	refusal := wire.NewGoodbye(wire.Closed, "the world has closed")
	if how == Unloaded {
		refusal = wire.NewGoodbye(wire.Crashed, "the world could not be loaded; the server's log says why")
	}
	remaining := sortedWhere(w.seats, everySeat)
	for _, s := range remaining {
		switch {
		case s.world != w: // It has been sent back with its party.
		case s.state == joining && how != Failed:
			d.refuseJoin(s, refusal)
		default:
			d.loseWorld(s, how)
		}
	}
	for _, t := range slices.Clone(w.transfers) {
		d.divert(t, how, refusal)
	}
	return len(remaining) > 0
}

// forget takes a run out of the directory, and leaves it in a final state.
func (d *Directory) forget(w *occupancy, final worlds.State) {
	d.Worlds.Remove(w.Run, final)
	delete(d.occupancy, w.Run)
	delete(d.loading, w)
}

// loseWorld deals with a seat whose world has ended under it. As a rule it goes to the next run.
func (d *Directory) loseWorld(s *seat, how Ending) {
	w := s.world
	wasJoining := s.state == joining
	wasOnItsWayOut := s.state == saving && s.transfer == nil
	// A player who had only just logged in has no claim on a place in the next run.
	newcomer := wasJoining && s.transfer.reason == forLogin && !worlds.IsSecret(w.ID)

	delete(w.seats, s.number)
	s.world = nil
	s.ticket = nil
	s.sentTo = tick.WorldID{}
	if wasJoining {
		s.home = s.transfer.homeOf(s)
		s.transfer = nil
	}
	d.withdraw(s)
	d.transition(s, released)
	d.markStale(s, w.ID)

	if d.stopping() {
		// The commands that have no answer are sent again after the restart.
		if how == Failed {
			s.session.Invalidate()
		}
		d.turnAway(s, nil)
		return
	}
	s.session.EndVisit()
	s.since = d.now()
	if !wasJoining {
		s.session.FailAsRolledBack()
	}
	switch {
	case s.goodbye != nil:
		d.turnAway(s, s.goodbye)
	case len(s.lockers) == 0 && (wasOnItsWayOut || s.quit):
		d.release(s)
	default:
		askedForSame := s.loginHash == s.login.hash
		if askedForSame && !newcomer {
			s.returnTo = w.ID
		}
		d.load(s)
	}
}

// divert deals with a transfer whose world has ended before its joins were sent.
func (d *Directory) divert(t *transfer, how Ending, refusal *wire.Goodbye) {
	to := t.to
	party := d.cancel(t)
	if len(party) == 0 {
		return
	}
	var mayRunAgain bool
	switch how {
	case Failed:
		mayRunAgain = true
	case Closed:
		mayRunAgain = to.MovesTo != 0 || !worlds.IsSecret(to.ID)
	case Missing:
		mayRunAgain = d.Worlds.WithSecretKey(to.ID.Key) != nil // It has come here meanwhile.
		if !t.entitled() {
			refusal = noSuchWorld()
		}
	}
	if mayRunAgain {
		d.rebook(t, party)
	} else {
		d.sendBack(t, party, refusal)
	}
}
