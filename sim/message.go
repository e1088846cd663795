package sim

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Send sends a message to one player. If the entity is not a player who is here, it does nothing.
func Send[T any](w *World, player Entity, message T) {
	w.core().Send([]ecs.ID{ecs.ID(player)}, 0, &message)
}

// SendNear sends a message to the players within radius of an entity, apart from those in except.
// Clients learn which entity it came from. If that is hidden inside another, only its owner learns
// so, and the others are told of the holder. If the entity or any that holds it has an [Audience],
// only the owner and the players who are in all of those get the message. The cost depends on the
// number of players nearby, not on the number of entities.
func SendNear[T any](w *World, from Entity, radius float64, message T, except ...Entity) {
	w.core().SendNear(ecs.ID(from), radius, &message, func(e ecs.ID) bool { return slices.Contains(except, Entity(e)) })
}

// Broadcast sends a message to every player and spectator in the world.
func Broadcast[T any](w *World, message T) {
	w.core().Send(w.core().Everyone(), 0, &message)
}
