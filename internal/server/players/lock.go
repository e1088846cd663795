package players

import (
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Lock takes a player out of their world, if they are in one, and then calls granted, which must not wait. Nobody has
// the character from then until Unlock.
func (d *Directory) Lock(player string, goodbye *wire.Goodbye, granted func()) {
	s, known := d.seats[player]
	if !known {
		s = &seat{player: player, recall: &resume.State{}}
		d.seats[player] = s
	}
	s.lockers = append(s.lockers, granted)
	if s.link != nil {
		d.detach(s, goodbye)
	}
	d.keepGoodbye(s, goodbye)
	switch {
	case !known: // their world may be on its way back
		d.load(s)
	case s.phase == present:
		d.evictIfDue(s)
	default:
		d.abandon(s)
	}
}

// Unlock ends what Lock granted.
func (d *Directory) Unlock(player string) {
	s := d.seats[player]
	if s == nil || len(s.lockers) == 0 { // it went in a Restart
		return
	}
	s.lockers, s.back = s.lockers[1:], tick.WorldID{}
	d.outdate(s, tick.WorldID{})
	d.free(s)
}
