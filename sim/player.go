package sim

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// PlayerID names a player, whichever world they are in. Other clients never learn it unless the game shows it.
type PlayerID string

// Login is a player who asks to come in.
type Login struct {
	// Player is the id under which the server has authenticated them.
	Player PlayerID
	// Account is the id of their account, or "" for a guest. It differs from Player if the account
	// has been linked to a guest's character.
	Account PlayerID
	// Params is what their client passed when it connected, so trust it no more than a command. It
	// must not be changed.
	Params map[string]string
	// Spectator says that they ask only to watch.
	Spectator bool
}

// LeaveReason is why a player left.
type LeaveReason uint8

const (
	// Quit means that the client said that it was leaving.
	Quit = LeaveReason(tick.Quit)
	// Dropped means that the connection ended, and the player did not come back within the grace
	// period.
	Dropped = LeaveReason(tick.Dropped)
	// Kicked means that the game called [World.Kick], or that the player was kicked, banned or
	// erased from outside the world.
	Kicked = LeaveReason(tick.Kicked)
	// Closed means that the game called [World.Close].
	Closed = LeaveReason(tick.Closed)
	// Stopped means that the server is shutting down, and the world is Unsaved.
	Stopped = LeaveReason(tick.Stopped)
	// Travelled means that the player is going to another world.
	Travelled = LeaveReason(tick.Travelled)
)

// String returns the reason as a word.
func (r LeaveReason) String() string {
	if r > Travelled {
		return "unknown"
	}
	return [...]string{
		Quit:      "quit",
		Dropped:   "dropped",
		Kicked:    "kicked",
		Closed:    "closed",
		Stopped:   "stopped",
		Travelled: "travelled",
	}[r]
}

// Players returns the entities of the players who are here, in order of joining. If a system
// panics on one of them, that system is not given them for a while, as with [Join].
func (w *World) Players() []Entity { return world.Players[Entity](w.core()) }

// Connected reports whether a player has a client just now. It is false during their grace period.
func (w *World) Connected(player Entity) bool { return w.core().Connected(ecs.ID(player)) }

// PlayerID returns the id of the player whose entity e is, or "" if it is not a player's.
func (w *World) PlayerID(e Entity) PlayerID { return PlayerID(w.core().PlayerID(ecs.ID(e))) }

// PlayerEntity returns a player's entity, or 0 if they are not here. It also accepts the id of the
// account that is linked to them.
func (w *World) PlayerEntity(id PlayerID) Entity { return Entity(w.core().PlayerEntity(string(id))) }

// Kick makes a player leave at the end of this tick, and shows them the reason.
func (w *World) Kick(player Entity, reason string) { w.core().Kick(ecs.ID(player), reason) }
