package sim

import (
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
)

// Watching is a component, which every game has as "watching", that makes a player or a spectator see and hear from
// where another entity is, for as long as it lives. They do not see what only its owner does.
type Watching struct{ Target Entity }

// OnSpectate runs when a spectator joins, in place of OnCreate and OnJoin. Their entity has inputs, but no body and no
// character, and is not among the [World.Players]. Unless it is given a position or something to be [Watching], it
// watches the player who has been here longest. Its commands are refused unless they are [ForSpectators].
func OnSpectate(fn func(w *World, spectator Entity)) Handler { return onPlayer(rules.OnSpectate, fn) }

// Spectators returns the entities of the spectators who are here, in order of joining.
func (w *World) Spectators() []Entity { return world.Spectators[Entity](w.core()) }
