package world

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/space"
)

// Table returns the world's entities.
func (w *World) Table() *ecs.Table { return w.table }

// Column returns the column of a component, an input or a resource. It panics if there is none.
func (w *World) Column(role rules.Role, goType reflect.Type) *ecs.Column {
	return w.columns[w.game.MustType(role, goType).Column]
}

// HasColumn reports whether the game declares a type as a component, an input or a resource.
func (w *World) HasColumn(goType reflect.Type) bool { return w.game.ColumnType(goType) != nil }

// isAlive reports whether an entity is awake and has not been destroyed.
func (w *World) isAlive(e ecs.ID) bool {
	_, alive := w.table.Slot(e)
	return alive
}

// Spawn makes an entity with the given component values.
func (w *World) Spawn(components []any) ecs.ID {
	if limit := w.config.Kind.MaxEntities; w.table.Len() >= limit {
		panic(ecs.LimitError(fmt.Sprintf(
			"the world has its most entities, %d; spawn fewer, or raise its kind's MaxEntities", limit)))
	}
	id, slot := w.table.Spawn()
	w.markDirty(slot)
	w.Add(id, components)
	return id
}

// Add gives an entity the given component values, replacing any of the same types.
func (w *World) Add(e ecs.ID, components []any) {
	slot, alive := w.table.Slot(e)
	if !alive {
		w.Mistake("components were added to entity %d, which is not alive; check Alive first", e)
		return
	}
	for _, component := range components {
		w.Column(rules.Component, reflect.TypeOf(component)).Set(slot, reflect.ValueOf(component))
	}
}

// Destroy hides an entity and its descendants at once, and cancels their timers. The sweep at the
// end of the tick frees their slots.
func (w *World) Destroy(e ecs.ID) {
	if w.roster.has(e) {
		w.Mistake("entity %d is a player, and lives until they leave; use Kick, or remove its components", e)
		return
	}
	slot, alive := w.table.Slot(e)
	if !alive {
		w.removeAbsent(target{Entity: e})
		return
	}
	for _, child := range w.Children(e) {
		w.Destroy(child)
	}
	w.removeTimersOf(e)
	w.table.Doom(slot)
	w.markDirty(slot)
	if w.saves != nil {
		w.noteForPiece(slot, e) // By the next save, the slot will have forgotten the id.
	}
}

// Position returns the position of an entity's root.
func (w *World) Position(e ecs.ID) space.Vec { return *(*space.Vec)(w.Positions().Read(w.Root(e))) }

// teleports is the built-in component that changes whenever its entity jumps, which tells clients
// not to interpolate.
type teleports struct{ Count uint8 }

// Teleport moves an entity so that clients show it jump.
func (w *World) Teleport(e ecs.ID, to space.Vec) {
	slot, alive := w.table.Slot(e)
	if !alive {
		w.Mistake("entity %d was teleported, but is not alive; check Alive first", e)
		return
	}
	*(*space.Vec)(w.Positions().Put(slot)) = to
	(*teleports)(w.columns[teleportsColumn].Put(slot)).Count++
	w.markDirty(slot) // A jump is not plain movement.
}

// Teleports returns a number that changes whenever the entity in a slot is teleported.
func (w *World) Teleports(slot ecs.Slot) uint8 {
	if column := w.columns[teleportsColumn]; column.Present().Has(slot) {
		return (*teleports)(column.At(slot)).Count
	}
	return 0
}
