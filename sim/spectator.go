package sim

import (
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
)

// Watching is a component that makes a player or a spectator see and hear from where Target is, for
// as long as Target is alive. They do not see what only Target's owner sees. Every game has it, as
// "watching".
type Watching struct{ Target Entity }

// OnSpectate runs when a spectator joins, instead of OnCreate and OnJoin. A spectator's entity has
// inputs, but no body and no character, and is not among the [World.Players]. Unless it is given a
// position or a [Watching] component, it watches the player who has been here longest. A
// spectator's commands are refused unless they are [ForSpectators].
func OnSpectate(fn func(w *World, spectator Entity)) Handler { return onPlayer(rules.OnSpectate, fn) }

// Spectators returns the entities of the spectators who are here, in order of joining.
func (w *World) Spectators() []Entity { return world.Spectators[Entity](w.core()) }
