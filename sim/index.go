package sim

import (
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
)

// Index finds the entities whose component T gives a key, without looking at the others. One Index serves every
// world, and keeps itself up to date.
type Index[T any, K comparable] struct{ key func(T) K }

// IndexBy makes an index, for a package variable. The key must depend on the component alone.
func IndexBy[T any, K comparable](key func(T) K) *Index[T, K] { return &Index[T, K]{key} }

// Find returns the entities with the given key, in order of id.
func (x *Index[T, K]) Find(w *World, key K) []Entity {
	index := w.core().Index(x, func() world.Index {
		return ecs.NewIndex(Col[T](w).column, func(value unsafe.Pointer) K { return x.key(*(*T)(value)) })
	})
	return ecs.Find[Entity](index.(*ecs.Index[K]), key)
}
