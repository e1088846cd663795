package sim

import "time"

// Lag returns, in a command's handler, how long before this tick the moment was that its player had on screen, up to
// [Kind.MaxRewind]. Elsewhere, or if the client did not say, it is 0. Give it to motion.Ago, at once or from a
// component in later ticks.
func (w *World) Lag() time.Duration { return w.core().Lag() }

// Origin names the command that spawned an entity. Every game has this component, as "origin"; it is replicated and
// not saved. An entity that is given it in the command's tick takes over the spawn that the player's client predicted.
type Origin struct {
	Player  Entity // who sent the command
	Command int    // as the player's client numbers them
}

// Origin returns, in a command's handler, the component for the entity that the command spawns. Elsewhere it is zero.
func (w *World) Origin() Origin {
	player, number := w.core().Command()
	return Origin{Player: Entity(player), Command: int(number)}
}
