package motion

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Past is a view of a world's bodies, doors included, as they were a moment ago. It contains only
// the entities that have had a body ever since then, so it finds nothing that has been destroyed.
// [Ago] makes one.
type Past struct {
	world *sim.World
	back  uint64 // How far back, in 1/rules.RewindUnits of a tick.
}

// Ago returns the bodies as they were some time before this tick. The time is usually
// [sim.World.Lag], and is limited to [sim.Kind.MaxRewind]. Between two ticks, bodies are where a
// client draws them. A moment after the last finished tick, as with a lag of 0, is the present. The
// past is not saved, so it starts afresh after a restart.
func Ago(w *sim.World, lag time.Duration) Past {
	return Past{w, (*world.World)(w).Kind().Rewind(lag)}
}

// moment returns the moment that p looks at, and false if that is the present.
func (p Past) moment(h *history) (uint64, bool) {
	now := p.world.Tick() * rules.RewindUnits
	moment := max(now-min(now, p.back), h.oldest()*rules.RewindUnits)
	return moment, p.back > 0 && h.last > 0 && moment <= h.last*rules.RewindUnits
}

// Position returns where an entity's body was, or false if the entity is not in this Past.
func (p Past) Position(e sim.Entity) (space.Vec, bool) {
	c := cacheOf(p.world)
	slot, alive := c.table.Slot(ecs.ID(e))
	if !alive {
		return space.Vec{}, false
	}
	if moment, past := p.moment(&c.history); past {
		then, ok := c.poseAt(slot, moment)
		return then.shape.Centre, ok
	}
	now := c.bodies.read(slot)
	return now.shape.Centre, now.placed
}

// Overlapping is [Overlapping] among the bodies as they were.
func (p Past) Overlapping(centre space.Vec, radius float64) []sim.Entity {
	return p.appendOverlapping(nil, centre, radius)
}

// gather fills n with the bodies that may have been in an area, except one.
func (p Past) gather(c *cache, n *nearby, a area, except sim.Entity) {
	moment, past := p.moment(&c.history)
	if !past {
		c.bodies.refresh()
		c.bodies.gather(n, &c.bodies.all, a, except)
		return
	}
	n.reset()
	n.slots = c.history.search(n.slots, a)
	latest := c.history.latest
	slices.SortFunc(n.slots, func(s, t ecs.Slot) int {
		return cmp.Compare(latest[s].entity, latest[t].entity)
	})
	for _, slot := range n.slots {
		if then, ok := c.poseAt(slot, moment); ok && then.entity != except {
			n.add(then.entity, then.shape, then.wall)
		}
	}
}

// poseAt returns a slot's pose at a past moment. It also checks the present, because the tick in
// progress may have destroyed the entity or removed its body.
func (c *cache) poseAt(slot ecs.Slot, moment uint64) (pose, bool) {
	now := c.bodies.read(slot)
	if !now.placed || !c.history.held.Has(slot) || c.history.latest[slot].entity != now.entity {
		return pose{}, false
	}
	return c.history.at(slot, moment)
}
