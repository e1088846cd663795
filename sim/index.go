package sim

import (
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
)

// Index finds entities by a key that is computed from their component T, without looking at the
// other entities. One Index serves every world, and keeps itself up to date.
type Index[T any, K comparable] struct{ key func(T) K }

// IndexBy makes an index. Call it once, and keep the result in a package variable. The key must
// depend only on the component.
func IndexBy[T any, K comparable](key func(T) K) *Index[T, K] { return &Index[T, K]{key} }

// Find returns the entities with the given key, in order of id.
func (x *Index[T, K]) Find(w *World, key K) []Entity {
	index := w.core().Index(x, func() world.Index {
		return ecs.NewIndex(Col[T](w).column, func(value unsafe.Pointer) K { return x.key(*(*T)(value)) })
	})
	return ecs.Find[Entity](index.(*ecs.Index[K]), key)
}
