package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Handler is game code that runs when something happens.
type Handler rules.Handler

// OnStart runs once when a world is made, before its first player joins. It does not run when one is restored.
func OnStart(fn func(w *World)) Handler {
	return Handler(world.Handle(rules.OnStart, nil, fn, func(w *world.World, _ ecs.ID, _ any) error {
		fn((*World)(w))
		return nil
	}))
}

// OnAdmit runs before a player or a spectator joins a world that has room. An error keeps them out, with all their party,
// undoes what the handler did, and is shown to them or to the world that they came from.
func OnAdmit(fn func(w *World, login Login) error) Handler {
	return Handler(world.Handle(rules.OnAdmit, nil, fn, func(w *world.World, _ ecs.ID, value any) error {
		join := value.(tick.Join)
		return fn((*World)(w), Login{
			Player: PlayerID(join.Player), Account: PlayerID(tick.AccountOf(join.Player, join.Account)),
			Params: join.Params, Spectator: join.Spectator,
		})
	}))
}

// OnCreate runs just before [OnJoin] for a player who has no character yet. Their entity has its inputs and nothing
// else. The entity and all that it holds are their character, which is saved, and goes with them to every world.
func OnCreate(fn func(w *World, player Entity)) Handler { return onPlayer(rules.OnCreate, fn) }

// OnJoin runs whenever a player joins. Their entity is their character as they left it, its position included.
func OnJoin(fn func(w *World, player Entity)) Handler { return onPlayer(rules.OnJoin, fn) }

func onPlayer(trigger rules.Trigger, fn func(w *World, player Entity)) Handler {
	return Handler(world.Handle(trigger, nil, fn, func(w *world.World, e ecs.ID, _ any) error {
		fn((*World)(w), Entity(e))
		return nil
	}))
}

// OnLeave runs when a player leaves. Afterwards their character is saved, and is gone from the world. A restart is
// no leaving: the players are still there afterwards, in their grace.
func OnLeave(fn func(w *World, player Entity, reason LeaveReason)) Handler {
	return Handler(world.Handle(rules.OnLeave, nil, fn, func(w *world.World, e ecs.ID, value any) error {
		fn((*World)(w), Entity(e), LeaveReason(value.(tick.LeaveCause)))
		return nil
	}))
}

// OnCommand runs when a player sends a command of type T, whose fields are already within their tags' limits.
// Each [Entity] in it is 0, or alive and in the player's sight within the last [Kind.MaxRewind], unless it is tagged as
// unchecked. An error goes back to the player, and undoes all that the handler did: see [KeepChanges].
func OnCommand[T any](fn func(w *World, player Entity, command T) error) Handler {
	return Handler(world.Handle(rules.OnCommand, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		return fn((*World)(w), Entity(e), *value.(*T))
	}))
}

// KeepChanges wraps an error so that a handler refuses and is not undone, as when it counts failed attempts. It works in
// [OnCommand], [OnRequest] and [OnAdmit]. With nil it returns nil.
func KeepChanges(err error) error { return world.Keep(err) }

// OnEvent runs for each event of type T, after the systems of the tick in which it was emitted.
func OnEvent[T any](fn func(w *World, event T)) Handler {
	return Handler(world.Handle(rules.OnEvent, reflect.TypeFor[T](), fn, func(w *world.World, _ ecs.ID, value any) error {
		fn((*World)(w), *value.(*T))
		return nil
	}))
}

// OnTimer runs when a timer that carries a T falls due, before the systems. It gets the timer's entity, or 0.
func OnTimer[T any](fn func(w *World, e Entity, event T)) Handler {
	return onCarried(rules.OnTimer, fn)
}

// OnPost runs when a post of type T arrives, before commands. It gets the player that the post is for, or 0.
func OnPost[T any](fn func(w *World, player Entity, event T)) Handler {
	return onCarried(rules.OnPost, fn)
}

func onCarried[T any](trigger rules.Trigger, fn func(w *World, e Entity, event T)) Handler {
	return Handler(world.Handle(trigger, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		fn((*World)(w), Entity(e), *value.(*T))
		return nil
	}))
}
