package replica

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// View is what a player saw at one tick. It is immutable. Its fields are hidden, since client.View shares them.
type View struct {
	types *typeTable
	world wire.Enter
	tick  uint64
	slots []wire.Records
}

// World describes the world.
func (v *View) World() wire.Enter { return v.world }

// Tick returns the tick that the view is of.
func (v *View) Tick() uint64 { return v.tick }

// Entities returns the entities in view that have a component, or all of them if goType is nil, in order of id.
func Entities[E ~uint64](v *View, goType reflect.Type) []E {
	wanted := -1
	if goType != nil {
		wanted = v.binding(goType).number
	}
	var entities []E
	for _, cell := range v.slots {
		for _, record := range cell {
			if _, has := record.Parts.Find(wanted); record.ID != uint64(ecs.ResourceID) && (wanted < 0 || has) {
				entities = append(entities, E(record.ID))
			}
		}
	}
	slices.Sort(entities)
	return slices.Compact(entities)
}

// Has reports whether an entity is in view.
func (v *View) Has(id uint64) bool {
	return id != uint64(ecs.ResourceID) && slices.ContainsFunc(v.slots, func(cell wire.Records) bool {
		_, found := cell.Find(id)
		return found
	})
}

// Get returns an entity's component, if the view holds it.
func Get[T any](v *View, id uint64) (value T, ok bool) {
	ok = v.Read(id, reflect.TypeFor[T](), unsafe.Pointer(&value))
	return value, ok
}

// Read is Get into the zero value at p.
func (v *View) Read(id uint64, goType reflect.Type, p unsafe.Pointer) bool {
	b := v.binding(goType)
	for _, cell := range v.slots {
		if i, found := cell.Find(id); found {
			if values, has := cell[i].Parts.Find(b.number); has {
				v.fill(p, b.leaves, values)
				return true
			}
		}
	}
	return false
}

func (v *View) fill(component unsafe.Pointer, leaves []schema.Leaf, values tick.Values) {
	var value tick.Value
	var bytes string
	for _, leaf := range leaves {
		switch p := unsafe.Add(component, leaf.Offset); leaf.Coding {
		case schema.AsTrack:
			value, values = values.Track()
			leaf.Type.SetFloat(p, leaf.Type.FromSteps(float64(value.At(v.tick))/tick.TrackUnits))
		case schema.AsBytes:
			bytes, values = values.Bytes()
			_ = leaf.Type.Decode([]byte(bytes), p) // a server that sent nonsense gets a zero for it
		default:
			value, values = values.Number()
			leaf.Type.SetNumber(p, value.N)
		}
	}
}

func (v *View) binding(goType reflect.Type) binding {
	b, ok := v.types.components[goType]
	if !ok {
		panic(fmt.Sprintf("clients never see %v; declare it with sim.Replicated or sim.OwnerOnly", goType))
	}
	return b
}
