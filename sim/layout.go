package sim

import (
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/space"
)

// The engine cannot import this package, so it reads the columns of the built-in components through
// pointers to types of its own: see world.SimTypes. This file compiles only if those have the same
// layout as the types here.

// A conversion between two structs compiles only if their fields have the same names and types.
var (
	_ = space.Vec(Position{})
	_ = tick.Match(Matched{})
)

// zero is indexed by the difference of two sizes or offsets. Any constant index but 0 fails to compile.
var zero [1]struct{}

// Package schema and package world read a List as a slice, and package schema looks for an
// Optional's value at its start.
var (
	_ = zero[unsafe.Offsetof(List[string]{}.items)]
	_ = zero[unsafe.Sizeof(List[string]{})-unsafe.Sizeof([]string{})]
	_ = zero[unsafe.Offsetof(Optional[int64]{}.value)]
)

// Audience and Viewer are read as a []string, and Watching as an ecs.ID.
var (
	_ = struct{ Groups List[string] }(Audience{})
	_ = struct{ Groups List[string] }(Viewer{})
	_ = struct{ Target Entity }(Watching{})
	_ = (*ecs.ID)((*uint64)(new(Entity)))
)

// Queued is read as a world.Queued.
var (
	_ = struct {
		Queue, Mode string
		Rating      float64
		Since       Time
		Leader      Entity
	}(Queued{})
	_ = struct {
		Queue, Mode string
		Rating      float64
		Since       int64
		Leader      ecs.ID
	}(world.Queued{})
	_ = (*int64)(new(Time))
)
