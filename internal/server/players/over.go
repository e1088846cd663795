package players

import (
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// A match or a private world is made for its players, once. Nothing that is merely addressed to it makes it again.

func noSuchWorld() *wire.Goodbye { return wire.NewGoodbye(wire.Denied, rules.NoSuchWorld) }

// CheckAddress refuses the name of a match or a private world that is neither running nor on its way back. In a cluster
// that takes the shell to find out.
func (d *Directory) CheckAddress(id tick.WorldID) *wire.Goodbye {
	if isSecret(id) && !d.isOpen(id) && d.failures[id].count == 0 && !d.stopping && d.carrier == nil {
		return noSuchWorld()
	}
	return nil
}

// Reach is Open for a post or a request.
func (d *Directory) Reach(id tick.WorldID) (*World, *wire.Goodbye) {
	if refusal := d.CheckAddress(id); refusal != nil {
		return nil, refusal
	}
	return d.Open(id)
}

// Over is asked about a world of which the store has nothing, before it is Opened. It reports whether that is a match or
// a private world to which nobody is on their way. The shell then ends it as Closed, without running it.
func (d *Directory) Over(w *World) bool {
	over := isSecret(w.ID) && len(w.journeys) == 0 && !w.Kept
	w.shut = w.shut || over
	return over
}
