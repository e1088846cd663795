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

// OnStart runs once when a world is created, before its first player joins. It does not run when a
// world is restored from a save.
func OnStart(fn func(w *World)) Handler {
	return Handler(world.Handle(rules.OnStart, nil, fn, func(w *world.World, _ ecs.ID, _ any) error {
		fn((*World)(w))
		return nil
	}))
}

// OnAdmit runs before a player or a spectator joins a world that has room for them. An error keeps
// out their whole party, and undoes what the handler did. The error goes to the player, or to the
// world that they are travelling from.
func OnAdmit(fn func(w *World, login Login) error) Handler {
	return Handler(world.Handle(rules.OnAdmit, nil, fn, func(w *world.World, _ ecs.ID, value any) error {
		join := value.(tick.Join)
		return fn((*World)(w), Login{
			Player:    PlayerID(join.Player),
			Account:   PlayerID(tick.AccountOf(join.Player, join.Account)),
			Params:    join.Params,
			Spectator: join.Spectator,
		})
	}))
}

// OnCreate runs just before [OnJoin] for a player who has no character yet. Their entity has its
// inputs and nothing else. That entity and all that it holds are the player's character, which is
// saved and goes with them to every world.
func OnCreate(fn func(w *World, player Entity)) Handler { return onPlayer(rules.OnCreate, fn) }

// OnJoin runs whenever a player joins. Their entity is their character as it was when they last
// left a world, including its position.
func OnJoin(fn func(w *World, player Entity)) Handler { return onPlayer(rules.OnJoin, fn) }

func onPlayer(trigger rules.Trigger, fn func(w *World, player Entity)) Handler {
	return Handler(world.Handle(trigger, nil, fn, func(w *world.World, e ecs.ID, _ any) error {
		fn((*World)(w), Entity(e))
		return nil
	}))
}

// OnLeave runs when a player leaves. Afterwards their character is saved and removed from the
// world. Players stay in a saved world across a restart, in their grace period, so OnLeave does not
// run then.
func OnLeave(fn func(w *World, player Entity, reason LeaveReason)) Handler {
	return Handler(world.Handle(rules.OnLeave, nil, fn, func(w *world.World, e ecs.ID, value any) error {
		fn((*World)(w), Entity(e), LeaveReason(value.(tick.LeaveCause)))
		return nil
	}))
}

// OnCommand runs when a player sends a command of type T. An error goes back to the player, and
// undoes all that the handler did: see [KeepChanges].
//
// The command has already been checked. Its fields are within the limits of their tags. Each
// [Entity] in it that is not tagged as unchecked is either 0, or is alive and was in the player's
// sight within the last [Kind.MaxRewind].
func OnCommand[T any](fn func(w *World, player Entity, command T) error) Handler {
	adapter := func(w *world.World, e ecs.ID, value any) error {
		return fn((*World)(w), Entity(e), *value.(*T))
	}
	return Handler(world.Handle(rules.OnCommand, reflect.TypeFor[T](), fn, adapter))
}

// KeepChanges wraps an error so that a handler can refuse without being undone, for example to
// count failed attempts. It works in [OnCommand], [OnRequest] and [OnAdmit]. It returns nil for
// nil.
func KeepChanges(err error) error { return world.Keep(err) }

// OnEvent runs for each event of type T, after the systems of the tick in which it was emitted.
func OnEvent[T any](fn func(w *World, event T)) Handler {
	return Handler(world.Handle(rules.OnEvent, reflect.TypeFor[T](), fn, func(w *world.World, _ ecs.ID, value any) error {
		fn((*World)(w), *value.(*T))
		return nil
	}))
}

// OnTimer runs when a timer that carries a T falls due, before the tick's systems. It is given the
// timer's entity, or 0 if the timer belongs to the world.
func OnTimer[T any](fn func(w *World, e Entity, event T)) Handler {
	return onEntityEvent(rules.OnTimer, fn)
}

// OnPost runs when a post of type T arrives, before the tick's commands. It is given the player
// that the post is for, or 0 if it is for the world.
func OnPost[T any](fn func(w *World, player Entity, event T)) Handler {
	return onEntityEvent(rules.OnPost, fn)
}

func onEntityEvent[T any](trigger rules.Trigger, fn func(w *World, e Entity, event T)) Handler {
	return Handler(world.Handle(trigger, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		fn((*World)(w), Entity(e), *value.(*T))
		return nil
	}))
}
