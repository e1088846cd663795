package console

import (
	"context"
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// maxWallBytes limits the size of the walls that are sent for one view.
const maxWallBytes = 1 << 20

type wallsQuery struct {
	World string `json:"world"`
	View  box    `json:"view"`
}

// walls returns the walls in a view, or null if there are too many to draw.
func (a *calls) walls(_ context.Context, q wallsQuery) (json.RawMessage, error) {
	kind, err := a.rules.Kind(tick.ParseWorldID(q.World).Kind)
	if err != nil {
		return nil, notRunning(q.World)
	}
	view := q.View.clamped()
	part := kind.Map.RegionJSON(space.Vec{X: view[0], Y: view[1]}, space.Vec{X: view[2], Y: view[3]})
	if len(part) <= maxWallBytes {
		return part, nil
	}
	return nil, nil
}
