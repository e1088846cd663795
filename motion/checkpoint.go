package motion

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// The history is the only part of the cache that cannot be rebuilt, so a world's checkpoint has it.

func init() {
	world.BodyHistoryOf = func(w *world.World) world.BodyHistory {
		if !w.HasColumn(reflect.TypeFor[touching]()) {
			return nil
		}
		return cacheOf((*sim.World)(w))
	}
}

// Checkpoint implements world.BodyHistory. It lists only the bodies that have changed since the
// oldest tick that can be asked for.
func (c *cache) Checkpoint() *tick.BodyHistories {
	h := &c.history
	histories := &tick.BodyHistories{First: h.first, Last: h.last}
	for slot := range h.held.All() {
		if latest := &h.latest[slot]; latest.since > h.oldest() {
			changed := tick.BodyHistory{Slot: uint32(slot), Poses: h.leadingTo(latest)}
			histories.Changed = append(histories.Changed, changed)
		}
	}
	return histories
}

// leadingTo returns a body's poses since the oldest tick, oldest first.
func (h *history) leadingTo(latest *pose) (poses []tick.Pose) {
	for p := latest; p != nil; p = h.previous(p) {
		poses = append(poses, tick.Pose{
			Since:     p.since,
			Centre:    [2]float64{p.shape.Centre.X, p.shape.Centre.Y},
			Half:      [2]float64{p.shape.Half.X, p.shape.Half.Y},
			Radius:    p.shape.Radius,
			Teleports: p.teleports,
			Wall:      uint8(p.wall),
		})
		if p.since <= h.oldest() {
			poses[len(poses)-1].Since = 0
			break
		}
	}
	slices.Reverse(poses)
	return poses
}

// Restore implements world.BodyHistory.
func (c *cache) Restore(histories *tick.BodyHistories) {
	h := &c.history
	if histories.Last == 0 {
		return
	}
	c.Settle() // This records every body as it is now.
	h.first = histories.First
	for slot := range h.held.All() {
		h.latest[slot].since = 0
	}
	for _, history := range histories.Changed {
		slot := ecs.Slot(history.Slot)
		h.drop(slot)
		for _, kept := range history.Poses {
			h.put(slot, poseOf(sim.Entity(c.table.ID(slot)), kept))
		}
	}
}

func poseOf(e sim.Entity, kept tick.Pose) pose {
	return pose{
		entity: e,
		shape: space.Body{
			Centre: space.Vec{X: kept.Centre[0], Y: kept.Centre[1]},
			Half:   space.Vec{X: kept.Half[0], Y: kept.Half[1]},
			Radius: kept.Radius,
		},
		since:     kept.Since,
		before:    -1,
		teleports: kept.Teleports,
		wall:      wallState(kept.Wall),
	}
}
