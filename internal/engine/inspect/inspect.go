// Package inspect copies things out of a world between two ticks, for the console to show.
//
// It must change nothing in the world, not even an index. A replay does not repeat these reads, and
// must still reach the same state.
package inspect

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/space"
)

// ColumnInfo describes a component, an input or a resource.
type ColumnInfo struct {
	Name     string       `json:"name"`
	Role     rules.Role   `json:"role"`
	Builtin  bool         `json:"builtin"`
	Editable bool         `json:"editable"`
	Type     *schema.Type `json:"type"`
}

// Columns lists a game's columns. A Survey and an Entity have theirs in the same order.
func Columns(game *rules.Game) (columns []ColumnInfo) {
	for _, t := range game.Columns {
		columns = append(columns, ColumnInfo{
			Name:     t.Name,
			Role:     t.Role,
			Builtin:  t.Builtin,
			Editable: world.Editable(t),
			Type:     t.Schema,
		})
	}
	return columns
}

// Survey says where every awake entity is, and which components it has.
type Survey struct {
	Tick  uint64
	Clock world.Clock
	Held  bool // Held says that an operator has paused the world.

	// IDs and Positions are indexed by slot. A free slot has the id 0.
	IDs       []ecs.ID
	Positions []space.Vec
	// Placed holds the slots of the roots that have a position.
	Placed ecs.Bitset

	// For each column, Present holds the slots that have it, and Counts says how many they are.
	Present []ecs.Bitset
	Counts  []int

	// Players gives the player id for the entity of each player and spectator.
	Players map[ecs.ID]string
	// Awake lists the awake sectors of a Large world.
	Awake []tick.Sector
}

// TakeSurvey takes time in proportion to the awake entities. The world waits meanwhile, so it only
// copies, and leaves all sorting to its caller.
func TakeSurvey(w *world.World) *Survey {
	s := &Survey{
		Tick:    w.Tick(),
		Clock:   w.Clock(),
		Held:    w.PausedByOperator(),
		IDs:     slices.Clone(w.Table().IDs()),
		Present: make([]ecs.Bitset, len(w.Columns())),
		Players: map[ecs.ID]string{},
		Awake:   w.AwakeSectors(),
	}
	for i, column := range w.Columns() {
		s.Present[i].AddAll(column.Present())
		s.Counts = append(s.Counts, column.Len())
	}
	positions := w.Positions()
	s.Positions = make([]space.Vec, len(s.IDs))
	for slot := range positions.Present().All() {
		s.Positions[slot] = *(*space.Vec)(positions.At(slot))
	}
	s.Placed.AddAll(positions.Present())
	for slot := range w.Parents().Present().All() {
		s.Placed.Remove(slot)
	}
	for _, e := range w.Everyone() {
		s.Players[e] = w.PlayerID(e)
	}
	return s
}

// Entity is a copy of one entity.
type Entity struct {
	Player   string // Player is the id of the player whose entity it is, or "".
	Values   []any  // For each column, Values has a pointer to a copy of the component, or nil.
	Children []ecs.ID
}

// CopyEntity copies an entity. With ecs.ResourceID it copies the resources.
func CopyEntity(w *world.World, e ecs.ID) (*Entity, error) {
	slot, err := w.AwakeSlot(e)
	if err != nil {
		return nil, err
	}
	copied := &Entity{Player: w.PlayerID(e), Values: make([]any, len(w.Columns()))}
	for i, column := range w.Columns() {
		if column.Present().Has(slot) {
			copied.Values[i] = column.Copy(slot)
		}
	}
	// World.Children would be quicker, but it updates an index.
	parents := w.Parents()
	for child := range parents.Present().All() {
		if (*world.Parent)(parents.At(child)).Entity == e {
			copied.Children = append(copied.Children, w.Table().ID(child))
		}
	}
	return copied, nil
}
