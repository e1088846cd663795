package core

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/room"
)

// These are announced to every client.
const (
	frozenText = "The game is paused, because the server cannot reach its database."
	thawedText = "The game is running again."
)

// Freeze follows the passing of TickDeadline. Clients stay connected and are told why nothing moves.
// No player or world times out, and logins and loads wait.
func (c *Core) Freeze() {
	c.Outage.Begin()
	c.Directory.Do(c.Directory.Freeze)
	c.AnnounceHere(tick.WorldID{}, frozenText)
}

// Thaw undoes Freeze, once the worlds may go on from memory.
func (c *Core) Thaw() {
	c.endOutage()
	c.AnnounceHere(tick.WorldID{}, thawedText)
}

func (c *Core) endOutage() {
	c.Directory.Do(c.Directory.Thaw)
	c.Outage.End()
}

// AbandonAll stops every world without a save, and sends every client away. It is for a server whose
// memory no longer follows from what is in the store. The rooms' write context has ended. stopped is
// called with the directory's lock held, as soon as no world can open.
func (c *Core) AbandonAll(why error, hooks Hooks, stopped func()) {
	var rooms []*room.Room
	c.Directory.Do(func() {
		rooms = c.Rooms.All()
		for _, r := range rooms {
			r.Abandon(why)
		}
		c.Directory.Stop()
		stopped()
	})
	hooks.DropClients(wire.NewGoodbye(wire.Busy, why.Error()))
	c.endOutage()
	for _, r := range rooms {
		<-r.Gone()
	}
}

// Restart lets worlds open again after AbandonAll. The directory's lock is held.
func (c *Core) Restart() {
	c.Directory.Restart()
	if c.ShuttingDown() {
		c.Directory.Stop()
	}
}
