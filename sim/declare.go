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
//	step=N        the precision with which a float travels; without it, the float travels whole
//	smooth        with step: the float changes steadily, so it is sent as a rate and clients interpolate it
//	angle         smooth, in radians, and interpolated the short way round
//	unchecked     an Entity in a command may be dead, or out of its sender's sight
//	default=V     the field's first value in a resource, and its value in what was saved before it was added
//	was=Name      a name under which the field may have been saved; it can be repeated
//
// The tag of an array, a list, an optional or a struct applies to what it holds.
type Type rules.Declaration

// Trait is an option for a declared type. With none, a component or a resource is saved and stays on the server.
type Trait uint32

const (
	// Replicated shows a component to every player who sees its entity, and a resource to every player.
	Replicated = Trait(rules.Replicated)
	// OwnerOnly shows a component only to the player whose entity has it, or holds the entity that has it.
	// It takes the place of Replicated.
	OwnerOnly = Trait(rules.OwnerOnly)
	// Transient keeps a component or a resource out of saves, so it is gone after a restart, a logout or a sleep.
	Transient = Trait(rules.Transient)
	// Durable ties a command or an event to the save that holds its effects. Such a command is answered only after that
	// save. Such an event is part of it: after it, listeners hear the event at least once, and a world that it was
	// posted to handles it exactly once, whatever crashes. An Unsaved world answers at once, stores such an event
	// for the listeners alone, and can neither send nor be sent such a post.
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

// Input declares held state that clients send, such as a direction. It is a component that every player has: the
// last value received stays until it is replaced, and goes to neutral when the client goes silent: zero, unless a
// field is an angle or has the tag neutral or keep.
func Input[T any](name string) Type { return declare[T](rules.Input, name, nil) }

// Command declares an act that clients ask for, such as picking something up. Each is handled once, in the order
// sent, and answered. See [OnCommand].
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

// Types makes one declaration of several, for a package that brings its own.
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
