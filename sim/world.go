package sim

import (
	"math/rand/v2"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/space"
)

// World is one running world. It may be used only by the system or handler that was given it, until that returns.
type World world.World

// core returns the engine's World. Every method goes through it, so game code in a world that has
// been halted stops at its next call.
func (w *World) core() *world.World {
	core := (*world.World)(w)
	core.Table().StopIfHalted()
	return core
}

// ID returns the world's name.
func (w *World) ID() WorldID { return WorldID(w.core().ID()) }

// Map returns the walls of the world's kind, which may be nil.
func (w *World) Map() *space.Map { return w.core().Kind().Map }

// Rand returns the world's seeded source of randomness. NormFloat64 and ExpFloat64 may differ between processors;
// its other methods do not.
func (w *World) Rand() *rand.Rand { return w.core().Rand() }

// Close ends the world with this tick. Its players leave, and are shown the reason.
func (w *World) Close(reason string) { w.core().Close(reason) }

// Res returns a copy of the world's resource of type T.
func Res[T any](w *World) T {
	return *(*T)(w.core().Column(rules.Resource, reflect.TypeFor[T]()).At(ecs.ResourceSlot))
}

// MutRes returns the world's resource of type T for changing. The pointer is valid until the system or handler
// returns.
func MutRes[T any](w *World) *T {
	return (*T)(w.core().Column(rules.Resource, reflect.TypeFor[T]()).Put(ecs.ResourceSlot))
}

// Emit queues an event for this tick's [OnEvent] handlers, and then for the server's listeners.
func Emit[T any](w *World, event T) {
	if w.core().Wants(reflect.TypeFor[T]()) {
		w.core().Emit(new(event))
	}
}

// Scratch returns the world's one scratch value of type T, for buffers and caches. It starts as
// zero. T needs no declaration, and may hold slices and maps.
//
// A scratch value is not state. It may be reset to zero between two ticks, or when a system or
// handler that asked for it is undone, and game code must give the same results either way.
func Scratch[T any](w *World) *T { return w.core().Scratch(reflect.TypeFor[T]()).(*T) }
