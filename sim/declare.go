package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
)

// Type declares a struct to the engine, under the name by which clients know it.
//
// The struct's fields are exported, and are numbers, bools, strings, arrays, structs, enums, [Entity], [Time],
// [Timer], [Optional] or [List]. A field's tag, as in `orrery:"min=0,max=100"`, takes these options:
//
//	min=N, max=N  the range of a number that a client may send
//	max=N         the most characters in a string (default 1024) or items in a list (default 256) that a client may send
//	step=N        the precision with which a float is sent; without it, all of its bits are sent
//	smooth        with step: the float changes steadily, so it is sent as a rate and clients interpolate it
//	angle         smooth, in radians, and interpolated the short way round
//	unchecked     an Entity in a command may be dead, or out of its sender's sight
//	default=V     the field's first value in a resource, and its value in saves from before it was added
//	was=Name      a former name under which the field may have been saved; it can be repeated
//
// A tag on an array, a list, an optional or a struct applies to the values inside it.
type Type rules.Declaration

// Trait is an option for a declared type. Without any, a component or a resource is saved, and is
// not sent to clients.
type Trait uint32

const (
	// Replicated shows a component to every player who sees its entity, and a resource to every player.
	Replicated = Trait(rules.Replicated)
	// OwnerOnly shows a component only to the player who owns it: the one whose entity has it, or
	// holds the entity that has it. Use it instead of Replicated, not with it.
	OwnerOnly = Trait(rules.OwnerOnly)
	// Transient keeps a component or a resource out of saves. It is gone after a clean restart, after its
	// player logs out, or after its sector has slept. As a rule it survives a crash, and a move to another node.
	Transient = Trait(rules.Transient)
	// Durable ties a command or an event to the save that holds its effects.
	//
	// A durable command is answered only after that save. A durable event is part of that save.
	// Afterwards, even across crashes, listeners get it at least once, and a world that it was
	// posted to handles it exactly once.
	//
	// An Unsaved world answers durable commands at once, and stores durable events only for the
	// listeners. It can neither send nor receive a durable post.
	Durable = Trait(rules.Durable)
	// ForSpectators lets spectators send a command, as well as players.
	ForSpectators = Trait(rules.ForSpectators)
)

// Component declares something that entities can have. See [Col].
func Component[T any](name string, traits ...Trait) Type {
	return declare[T](rules.Component, name, traits)
}

// Resource declares something that each world has one of. See [Res].
func Resource[T any](name string, traits ...Trait) Type {
	return declare[T](rules.Resource, name, traits)
}

// Input declares a value that a client holds, such as the direction in which it steers. Every
// player has it as a component, and the last value received stays until it is replaced. When the
// client goes silent, the input becomes neutral. That means zero, unless a field is an angle or has
// the tag neutral or keep.
func Input[T any](name string) Type { return declare[T](rules.Input, name, nil) }

// Command declares an action that clients can ask for, such as picking something up. Each command
// is handled once, in the order sent, and is answered. See [OnCommand].
func Command[T any](name string, traits ...Trait) Type {
	return declare[T](rules.Command, name, traits)
}

// Message declares something that worlds tell clients. Messages are never dropped. See [Send].
func Message[T any](name string) Type { return declare[T](rules.Message, name, nil) }

// Event declares something that happens in a world. See [Emit], [After] and [Post].
func Event[T any](name string, traits ...Trait) Type { return declare[T](rules.Event, name, traits) }

// Enum names the values of an integer type, in order from 0. TypeScript sees the names.
func Enum[T ~int | ~int8 | ~int16 | ~int32 | ~uint | ~uint8 | ~uint16 | ~uint32](names ...string) Type {
	return Type(rules.DeclareEnum(reflect.TypeFor[T](), names))
}

// Types groups several declarations into one, for a package that has types of its own.
func Types(types ...Type) Type {
	members := make([]rules.Declaration, len(types))
	for i, t := range types {
		members[i] = rules.Declaration(t)
	}
	return Type(rules.DeclareAll(members))
}

func declare[T any](role rules.Role, name string, traits []Trait) Type {
	var all Trait
	for _, trait := range traits {
		all |= trait
	}
	return Type(rules.Declare(role, name, reflect.TypeFor[T](), rules.Trait(all)))
}
