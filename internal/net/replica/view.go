package replica

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// View is what a player saw at one tick. It is immutable. Its fields are unexported because the
// public client.View is defined as this type.
type View struct {
	types *typeTable
	world wire.Enter
	tick  uint64
	slots []wire.Records
}

// World returns the message with which the player entered the world.
func (v *View) World() wire.Enter { return v.world }

// Tick returns the tick that the view is of.
func (v *View) Tick() uint64 { return v.tick }

// Entities returns the entities in view, in order of id.
func Entities[E ~uint64](v *View) []E {
	var entities []E
	for _, cell := range v.slots {
		for record := range cell.All() {
			if record.ID != uint64(ecs.ResourceID) {
				entities = append(entities, E(record.ID))
			}
		}
	}
	slices.Sort(entities)
	return slices.Compact(entities)
}

// All yields each entity in view that has the component T, with its value, in order of id.
func All[E ~uint64, T any](v *View) iter.Seq2[E, T] {
	type match struct {
		id     uint64
		values tick.Values
	}
	return func(yield func(E, T) bool) {
		b := v.binding(reflect.TypeFor[T]())
		var matches []match
		for _, cell := range v.slots {
			for record := range cell.All() {
				if values, has := record.Parts.Find(b.number); has && record.ID != uint64(ecs.ResourceID) {
					matches = append(matches, match{record.ID, values})
				}
			}
		}
		// If several slots have the component, the first counts, as it does for Get.
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.id, b.id) })
		matches = slices.CompactFunc(matches, func(a, b match) bool { return a.id == b.id })
		value := new(T)
		for _, m := range matches {
			*value = *new(T)
			v.fill(unsafe.Pointer(value), b.leaves, m.values)
			if !yield(E(m.id), *value) {
				return
			}
		}
	}
}

// Has reports whether an entity is in view.
func (v *View) Has(id uint64) bool {
	if id == uint64(ecs.ResourceID) {
		return false
	}
	return slices.ContainsFunc(v.slots, func(cell wire.Records) bool {
		_, _, found := cell.Find(id)
		return found
	})
}

// Get returns an entity's component, if the view holds it.
func Get[T any](v *View, id uint64) (value T, ok bool) {
	ok = v.Read(id, reflect.TypeFor[T](), unsafe.Pointer(&value))
	return value, ok
}

// Read is like Get for a type that is known only at run time. p must point to a zero value of it.
func (v *View) Read(id uint64, goType reflect.Type, p unsafe.Pointer) bool {
	b := v.binding(goType)
	for _, cell := range v.slots {
		if record, _, found := cell.Find(id); found {
			if values, has := record.Parts.Find(b.number); has {
				v.fill(p, b.leaves, values)
				return true
			}
		}
	}
	return false
}

// fill decodes a component's values into the Go value that component points to.
func (v *View) fill(component unsafe.Pointer, leaves []schema.Leaf, values tick.Values) {
	var track tick.Track
	var number int64
	var bytes string
	for _, leaf := range leaves {
		p := unsafe.Add(component, leaf.Offset)
		switch leaf.Coding {
		case schema.AsTrack:
			track, values = values.Track()
			leaf.Type.SetFloat(p, leaf.Type.FromSteps(float64(track.At(v.tick))/tick.TrackUnits))
		case schema.AsBytes:
			bytes, values = values.Bytes()
			_ = leaf.Type.Decode([]byte(bytes), p) // The codec has checked them. No bytes mean zero.
		default:
			number, values = values.Number()
			leaf.Type.SetNumber(p, number)
		}
	}
}

func (v *View) binding(goType reflect.Type) binding {
	b, ok := v.types.components[goType]
	if !ok {
		panic(fmt.Sprintf(
			"clients never see %v; declare it with sim.Replicated or sim.OwnerOnly", goType))
	}
	return b
}
