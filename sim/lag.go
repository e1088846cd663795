package sim

import "time"

// Lag returns, in a command's handler, how far behind this tick the player's screen was when they
// sent the command, up to [Kind.MaxRewind]. It is 0 outside such a handler, or if the client did
// not say. Pass it to motion.Ago, or keep it in a component to use in later ticks.
func (w *World) Lag() time.Duration { return w.core().Lag() }

// Origin names the command that spawned an entity. Every game has this component, as "origin". It
// is replicated and not saved. If an entity is given it in the tick of the command, the player's
// client replaces the spawn that it predicted with that entity.
type Origin struct {
	Player  Entity // Player is who sent the command.
	Command int    // Command is the number that the player's client gave it.
}

// Origin returns, in a command's handler, the component to give to the entity that the command
// spawns. Outside such a handler it returns zero.
func (w *World) Origin() Origin {
	player, number := w.core().Command()
	return Origin{Player: Entity(player), Command: int(number)}
}
