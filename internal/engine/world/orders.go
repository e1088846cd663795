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

// This file carries out an operator's orders. They come through the inbox, so a recording has them.

const operatorPauseText = "the world has been paused by an operator"

// operatorPause is separate from the game's own pause, and is not saved.
type operatorPause struct {
	on        bool
	stepping  bool // stepping says that the tick in progress runs in spite of the pause.
	stepsLeft int  // stepsLeft is how many more ticks will run in spite of it.
}

func (p operatorPause) stopsTick() bool { return p.on && !p.stepping }

// PausedByOperator reports whether an operator has paused the world.
func (w *World) PausedByOperator() bool { return w.operatorPause.on }

func (w *World) applyOrders(orders []tick.AdminOrder) {
	pause := &w.operatorPause
	if len(orders) == 0 && !pause.on {
		return
	}
	for _, order := range orders {
		refusal := ""
		if err := w.applyOrder(order); err != nil {
			refusal = err.Error()
		}
		w.out.OrderRefusals = append(w.out.OrderRefusals, refusal)
	}
	pause.stepping = pause.stepsLeft > 0
	if pause.stepping {
		pause.stepsLeft--
	}
	w.updateClock()
}

func (w *World) applyOrder(order tick.AdminOrder) error {
	switch order.Action {
	case tick.Pause:
		w.operatorPause.on = true
	case tick.Step:
		w.operatorPause.on = true
		w.operatorPause.stepsLeft++
	case tick.Resume:
		w.operatorPause = operatorPause{}
	case tick.Destroy:
		return w.destroyByOrder(ecs.ID(order.Entity))
	case tick.Retry, tick.Drop:
		return w.retryOrDrop(order.Action, int64(order.Entity))
	case tick.Set, tick.Add, tick.Remove:
		return w.edit(order)
	default:
		return fmt.Errorf("%.40q is no action; use pause, step, resume, set, add, remove or destroy", order.Action)
	}
	return nil
}

func notAwake(e ecs.ID) error { return fmt.Errorf("entity %d is dead or asleep", e) }

// AwakeSlot returns the slot of an entity, or of the resources. Its error is meant for an operator.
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

func (w *World) destroyByOrder(e ecs.ID) error {
	if !w.isAlive(e) {
		return notAwake(e)
	}
	if w.roster.has(e) {
		return fmt.Errorf("entity %d is a player; kick them instead", e)
	}
	w.Destroy(e)
	return nil
}

// edit sets, adds or removes a component. If it returns an error, it has changed nothing.
func (w *World) edit(order tick.AdminOrder) error {
	e := ecs.ID(order.Entity)
	slot, err := w.AwakeSlot(e)
	if err != nil {
		return err
	}
	t, err := w.findEditable(e, order.Component)
	if err != nil {
		return err
	}
	column := w.columns[t.Column]
	present := column.Present().Has(slot)
	switch {
	case order.Action != tick.Set && t.Role == rules.Resource:
		return errors.New("a resource cannot be added or removed")
	case order.Action == tick.Add && present:
		return fmt.Errorf("entity %d already has %s", e, t.Name)
	case order.Action != tick.Add && !present:
		return fmt.Errorf("entity %d has no %s", e, t.Name)
	case order.Action == tick.Remove && t.Column == parentColumn:
		return w.SetParent(e, 0)
	case order.Action == tick.Remove:
		column.Remove(slot)
		return nil
	}

	value, err := patchedCopy(t, column, slot, order.Fields)
	if err != nil {
		return err
	}
	switch t.Column {
	case parentColumn:
		return w.SetParent(e, parentOf(value.UnsafePointer()))
	case positionColumn:
		w.Teleport(e, *(*space.Vec)(value.UnsafePointer()))
	default:
		column.Set(slot, value.Elem())
	}
	return nil
}

// patchedCopy returns a pointer to a copy of a component, with the given JSON fields changed. If the
// slot lacks the component, it starts from the default value.
func patchedCopy(t *rules.Type, column *ecs.Column, slot ecs.Slot, fields string) (reflect.Value, error) {
	var value reflect.Value
	if column.Present().Has(slot) {
		value = reflect.ValueOf(column.Copy(slot))
	} else {
		value = reflect.New(t.Go)
		t.Schema.Reset(value.UnsafePointer())
	}
	if fields == "" {
		return value, nil
	}
	if err := t.Schema.Patch(fields, value.UnsafePointer()); err != nil {
		return value, fmt.Errorf("%s: %w", t.Name, err)
	}
	return value, nil
}

// findEditable finds the component or resource that an edit names. It follows renamings, because
// the order may come from a recording that an older build made.
func (w *World) findEditable(e ecs.ID, name string) (*rules.Type, error) {
	renamings := w.game.Catalogue.Renamed
	for range len(renamings) + 1 {
		i := slices.IndexFunc(w.game.Columns, func(t *rules.Type) bool { return t.Name == name })
		if next, renamed := renamings[name]; i < 0 && renamed {
			name = next
			continue
		}
		if i < 0 {
			break
		}
		t := w.game.Columns[i]
		if (t.Role == rules.Resource) != (e == ecs.ResourceID) {
			break
		}
		if !Editable(t) {
			return nil, fmt.Errorf("%s is kept by the engine, and cannot be edited", name)
		}
		return t, nil
	}
	return nil, fmt.Errorf("entity %d can have nothing named %.64q", e, name)
}
