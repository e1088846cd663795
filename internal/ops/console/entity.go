package console

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
)

type entityQuery struct {
	World  string `json:"world"`
	Entity ecs.ID `json:"entity"`
}

type entityAnswer struct {
	Player     string                     `json:"player"`
	Components map[string]json.RawMessage `json:"components"`
	Children   listing[ecs.ID]            `json:"children"`
}

// entity returns all the components of one entity.
func (a *calls) entity(ctx context.Context, q entityQuery) (entityAnswer, error) {
	var portrait *inspect.Entity
	var missing error
	if err := a.withWorld(ctx, q.World, func(ctx context.Context, w RunningWorld) error {
		return w.Look(ctx, func(w *world.World, _ *metrics.WorldMeter) {
			portrait, missing = inspect.CopyEntity(w, q.Entity)
		})
	}); err != nil {
		return entityAnswer{}, err
	}
	if missing != nil {
		return entityAnswer{}, Refuse(http.StatusNotFound, "%v", missing)
	}
	answer := entityAnswer{portrait.Player, map[string]json.RawMessage{}, list(portrait.Children)}
	for i, value := range portrait.Values {
		if column := a.columns[i]; value != nil {
			answer.Components[column.Name] = column.Type.AppendJSON(nil, reflect.ValueOf(value).UnsafePointer())
		}
	}
	return answer, nil
}

type orderRequest struct {
	entityQuery
	Action    tick.AdminAction `json:"action"`
	Component string           `json:"component"`
	Fields    json.RawMessage  `json:"fields"`
}

// order sends an operator's order to a world, and logs it unless the world refuses it.
func (a *calls) order(ctx context.Context, o orderRequest) (struct{}, error) {
	// An order without an entity would retry or drop every quarantined item by accident.
	if o.Action == tick.Retry || o.Action == tick.Drop {
		return struct{}{}, Refuse(http.StatusUnprocessableEntity,
			"%s is a call of its own, and not an action", o.Action)
	}
	return struct{}{}, a.withWorld(ctx, o.World, func(ctx context.Context, w RunningWorld) error {
		refusal, err := w.Order(ctx, tick.AdminOrder{
			Action:    o.Action,
			Entity:    uint64(o.Entity),
			Component: o.Component,
			Fields:    string(o.Fields),
		})
		if refusal != "" {
			return Refuse(http.StatusUnprocessableEntity, "%s", refusal)
		}
		args := []any{"world", o.World, "action", o.Action}
		if o.Entity != 0 {
			args = append(args, "entity", o.Entity, "component", o.Component, "fields", string(o.Fields))
		}
		if err != nil { // The order may still be carried out.
			args = append(args, "error", err)
		}
		a.audit("gave an order", args...)
		return err
	})
}
