package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Velocity is how fast an entity moves, in pixels a second. A wall does not change it.
type Velocity struct{ X, Y float64 }

// Move is the system that moves each entity by its [Velocity]. It emits [Contact] and [WallHit]
// events in the order in which they happened within the tick.
//
// An entity with a [Body] slides along the map's walls, and along [Wall] entities as they stood
// when the system began. An entity without a body goes through walls. Nothing moves into, through
// or within a sector that is [sim.World.Unloaded].
func Move(w *sim.World) {
	c := cacheOf(w)
	c.events = c.events[:0] // A Move that ran into a limit may have left some events.
	c.bodies.travelled.Clear()
	c.findMoving()
	if c.wall.Len() > 0 {
		c.bodies.refresh()
	}
	c.advance(w)
	if c.sensor.Len() > 0 || c.touching.Len() > 0 {
		c.bodies.refresh()
		c.table.OnRollback(c.markAllChanged)
		c.findContacts((*world.World)(w))
	}
	c.bodies.travelled.Clear()
	c.emit(w)
}

// findMoving brings the set of moving slots up to date.
func (c *cache) findMoving() {
	for slot := range c.velocityWatch.Take().All() {
		if c.velocity.get(slot) != (Velocity{}) && !c.parent.has(slot) {
			c.moving.Add(slot)
		} else {
			c.moving.Remove(slot)
		}
	}
}

// advance moves every moving entity by one tick.
func (c *cache) advance(w *sim.World) {
	rate := float64(w.TickRate())
	large := (*world.World)(w).Kind().Large
	for page, word := range c.moving.Pages {
		c.moving.FetchAhead(page, c.fetchMover)
		word &= c.position.Present().Word(page)
		if word == 0 {
			continue
		}
		positions := c.position.edit(page, word)
		velocities := c.velocity.page(page)
		bodies := c.body.Present().Word(page)
		moved := uint64(0)
		for slot := range ecs.Slots(page, word) {
			i := slot % ecs.PageSize
			from, velocity := positions[i], velocities[i]
			to := sim.Position{X: snap(from.X + velocity.X/rate), Y: snap(from.Y + velocity.Y/rate)}
			if !finite(to.Vec()) || large && c.hitsUnloaded(w, slot, from.Vec(), to.Vec()) {
				continue
			}
			if bodies>>i&1 != 0 {
				to = sim.Position(c.slide(w, slot, c.body.at(slot).at(from), to.Vec()))
			}
			if to != from {
				positions[i] = to
				moved |= 1 << i
			}
		}
		c.position.Mark(page, moved)
	}
}

// fetchMover prefetches what advance reads of a slot.
func (c *cache) fetchMover(slot ecs.Slot) {
	c.position.Fetch(slot)
	c.velocity.Fetch(slot)
}

// hitsUnloaded reports whether a move touches a sector that is not awake. A body hits such a sector
// as it would a wall of the map.
func (c *cache) hitsUnloaded(w *sim.World, slot ecs.Slot, from, to space.Vec) bool {
	hit, blocked := (*world.World)(w).Frontier(from, to)
	if blocked && c.body.has(slot) && to != from {
		c.events = append(c.events, event{
			wall:   true,
			a:      sim.Entity(c.table.ID(slot)),
			at:     from,
			normal: hit.Normal,
		})
	}
	return blocked
}

// snap rounds a coordinate to a multiple of 1/1024 if it is within rounding error of one, so that
// six steps of 200/30 make 40 and not 39.99999999999999.
func snap(x float64) float64 {
	const (
		// Adding this drops every bit below 1/1024, which is faster than math.Round.
		shift     = 0x1.8p42
		tolerance = 0x1p-24
	)
	round := (x + shift) - shift
	if off := x - round; off*off < tolerance*tolerance {
		return round
	}
	return x
}

// finite reports whether both coordinates are finite. It relies on zero times an infinity being
// NaN.
func finite(v space.Vec) bool { return v.Dot(space.Vec{}) == 0 }

// slide returns where a body ends, and notes its path and what it hit.
func (c *cache) slide(w *sim.World, slot ecs.Slot, body space.Body, to space.Vec) space.Vec {
	self := sim.Entity(c.table.ID(slot))
	length := to.Sub(body.Centre).Len()
	doors := &c.nearby
	doors.reset()
	if c.wall.Len() > 0 {
		// A slide may turn any way, but is never longer than the move.
		c.bodies.gather(doors, &c.bodies.walls, areaOf(body).grown(length), self)
	}
	end, hit, blocked := w.Map().Slide(body, to, doors.shapes...)
	if blocked && w.Unloaded(end) {
		end = hit.Point
	}

	way := path{from: body.Centre, bend: end, to: end, bendTime: 1}
	if blocked {
		way.bend = hit.Point
		way.bendTime = clamp(hit.Distance/length, 1)
		c.events = append(c.events, event{
			time:   way.bendTime,
			wall:   true,
			a:      self,
			b:      doors.entity(hit),
			at:     hit.Point,
			normal: hit.Normal,
		})
	}
	if c.sensor.Len() > 0 && end != body.Centre {
		c.bodies.travel(slot, way)
	}
	return end
}
