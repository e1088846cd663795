package world

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

const heldText = "the world has been paused by an operator"

// operatorPause is an operator's pause. It is apart from the game's own, and is not saved.
type operatorPause struct {
	on       bool
	stepping bool // the tick in progress runs all the same
	steps    int  // and so will this many more
}

func (h operatorPause) stops() bool { return h.on && !h.stepping }

// PausedByOperator reports whether an operator has paused the world.
func (w *World) PausedByOperator() bool { return w.pause.on }

func (w *World) takeOrders(orders []tick.AdminOrder) {
	h := &w.pause
	if len(orders) == 0 && !h.on {
		return
	}
	for _, order := range orders {
		outcome := ""
		if err := w.carryOut(order); err != nil {
			outcome = err.Error()
		}
		w.out.OrderRefusals = append(w.out.OrderRefusals, outcome)
	}
	h.stepping, h.steps = h.steps > 0, max(0, h.steps-1)
	w.setClock()
}

func (w *World) carryOut(order tick.AdminOrder) error {
	switch order.Action {
	case tick.Pause:
		w.pause.on = true
	case tick.Step:
		w.pause.on = true
		w.pause.steps++
	case tick.Resume:
		w.pause = operatorPause{}
	case tick.Destroy:
		return w.destroyByOrder(ecs.ID(order.Entity))
	case tick.Retry, tick.Drop:
		return w.releaseByOrder(order.Action, int64(order.Entity))
	case tick.Set, tick.Add, tick.Remove:
		return w.edit(order)
	default:
		return fmt.Errorf("%.40q is no action; use pause, step, resume, set, add, remove or destroy", order.Action)
	}
	return nil
}

func notAwake(e ecs.ID) error { return fmt.Errorf("entity %d is dead or asleep", e) }

func (w *World) destroyByOrder(e ecs.ID) error {
	if _, alive := w.table.Slot(e); !alive {
		return notAwake(e)
	}
	if w.roster.byEntity[e] != nil {
		return fmt.Errorf("entity %d is a player; kick them instead", e)
	}
	w.Destroy(e)
	return nil
}

// edit changes all that an order asks for, or nothing.
func (w *World) edit(order tick.AdminOrder) error {
	e := ecs.ID(order.Entity)
	slot, d, err := w.target(e, order.Component)
	if err != nil {
		return err
	}
	column, value := w.columns[d.Column], reflect.New(d.Go)
	switch has := column.Present().Has(slot); {
	case order.Action != tick.Set && d.Role == rules.Resource:
		return errors.New("a resource cannot be added or removed")
	case order.Action == tick.Add && has:
		return fmt.Errorf("entity %d already has %s", e, d.Name)
	case order.Action == tick.Add:
		d.Schema.Reset(value.UnsafePointer())
	case !has:
		return fmt.Errorf("entity %d has no %s", e, d.Name)
	case order.Action == tick.Remove && d.Column == parentColumn:
		return w.SetParent(e, 0)
	case order.Action == tick.Remove:
		column.Remove(slot)
		return nil
	default:
		value = reflect.ValueOf(column.Copy(slot))
	}
	if order.Fields != "" {
		if err := d.Schema.Patch(order.Fields, value.UnsafePointer()); err != nil {
			return fmt.Errorf("%s: %w", d.Name, err)
		}
	}
	switch d.Column {
	case parentColumn:
		return w.SetParent(e, parentOf(value.UnsafePointer()))
	case positionColumn:
		w.Teleport(e, *(*space.Vec)(value.UnsafePointer()))
	default:
		column.Set(slot, value.Elem())
	}
	return nil
}

// target finds what an edit names. It follows a renaming, for a recording that an older build made.
func (w *World) target(e ecs.ID, name string) (ecs.Slot, *rules.Type, error) {
	slot, err := w.AwakeSlot(e)
	if err != nil {
		return 0, nil, err
	}
	for range len(w.game.Catalogue.Renamed) + 1 {
		i := slices.IndexFunc(w.game.Columns, func(d *rules.Type) bool { return d.Name == name })
		if next, renamed := w.game.Catalogue.Renamed[name]; i < 0 && renamed {
			name = next
			continue
		}
		if i < 0 || (w.game.Columns[i].Role == rules.Resource) != (e == ecs.ResourceID) {
			break
		}
		if d := w.game.Columns[i]; Editable(d) {
			return slot, d, nil
		}
		return 0, nil, fmt.Errorf("%s is kept by the engine, and cannot be edited", name)
	}
	return 0, nil, fmt.Errorf("entity %d can have nothing named %.64q", e, name)
}

// AwakeSlot returns the slot of an entity or of the resources, or an error for an operator.
func (w *World) AwakeSlot(e ecs.ID) (ecs.Slot, error) {
	if e == ecs.ResourceID {
		return ecs.ResourceSlot, nil
	}
	slot, alive := w.table.Slot(e)
	if !alive {
		return 0, notAwake(e)
	}
	return slot, nil
}
