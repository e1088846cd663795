package world

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/space"
)

// maxIndexes catches an index that is made anew in every tick.
const maxIndexes = 256

// teleports changes whenever its entity jumps, which tells clients not to glide.
type teleports struct{ Count uint8 }

// Table returns the world's entities.
func (w *World) Table() *ecs.Table { return w.table }

// Column returns the column of a component, an input or a resource.
func (w *World) Column(role rules.Role, goType reflect.Type) *ecs.Column {
	return w.columns[w.game.MustType(role, goType).Column]
}

// Spawn makes an entity with the given component values.
func (w *World) Spawn(components []any) ecs.ID {
	if most := w.config.Kind.MaxEntities; w.table.Len() >= most {
		panic(ecs.LimitError(fmt.Sprintf("the world has its most entities, %d; spawn fewer, or raise its kind's MaxEntities", most)))
	}
	id, slot := w.table.Spawn()
	w.touch(slot)
	w.Add(id, components)
	return id
}

// Add gives an entity the given component values, in place of any that it has.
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

// Destroy hides an entity and its descendants, which go at the end of the tick.
func (w *World) Destroy(e ecs.ID) {
	if w.roster.byEntity[e] != nil {
		w.Mistake("entity %d is a player, and lives until they leave; use Kick, or remove its components", e)
	} else if slot, alive := w.table.Slot(e); alive {
		for _, child := range w.Children(e) {
			w.Destroy(child)
		}
		w.cancelAll(e)
		w.table.Doom(slot)
		w.touch(slot)
	} else {
		w.removeAbsent(target{Entity: e})
	}
}

// Position returns the position of an entity's root.
func (w *World) Position(e ecs.ID) space.Vec {
	return *(*space.Vec)(w.columns[positionColumn].Read(w.Root(e)))
}

// Teleport moves an entity so that clients show it jump.
func (w *World) Teleport(e ecs.ID, to space.Vec) {
	slot, alive := w.table.Slot(e)
	if !alive {
		w.Mistake("entity %d was teleported, but is not alive; check Alive first", e)
		return
	}
	*(*space.Vec)(w.columns[positionColumn].Put(slot)) = to
	(*teleports)(w.columns[teleportsColumn].Put(slot)).Count++
}

// Index is an ecs.Index of any key.
type Index interface{ Settle() }

type namedIndex struct {
	Index
	name any
}

// Index returns the world's index of that name, and builds it on first use.
func (w *World) Index(name any, build func() Index) Index {
	w.table.StopIfHalted()
	if i := slices.IndexFunc(w.indexes, func(x namedIndex) bool { return x.name == name }); i >= 0 {
		return w.indexes[i].Index
	}
	if len(w.indexes) == maxIndexes {
		panic("a world has more than 256 indexes; call sim.IndexBy once, for a package variable")
	}
	index := build()
	w.indexes = append(w.indexes, namedIndex{index, name})
	return index
}

// Scratch returns a pointer to the world's one value of a type. It is no part of the state, and a call that is
// undone takes those that it has asked for with it.
func (w *World) Scratch(goType reflect.Type) any {
	s := w.scratch[goType]
	if s == nil {
		s = &scratch{}
		s.drop = func() { s.value = nil }
		if w.scratch == nil {
			w.scratch = map[reflect.Type]*scratch{}
		}
		w.scratch[goType] = s
	}
	if s.value == nil {
		s.value = reflect.New(goType).Interface()
	}
	if stamp := w.table.Stamp(); s.stamp != stamp {
		s.stamp = stamp
		w.table.OnRollback(s.drop)
	}
	return s.value
}

type scratch struct {
	value any
	drop  func()
	stamp uint64 // The table's, when drop was last logged.
}
