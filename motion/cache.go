package motion

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// cache is what the package keeps for one world. All of it except the history can be rebuilt from
// the world's components, so a world that is restored without it goes on as before.
type cache struct {
	columns
	steerWatch    *ecs.Watch // This watches all that Steer reads or writes.
	velocityWatch *ecs.Watch // This watches all that decides which slots are in moving.
	moving        ecs.Bitset // The roots whose velocity is not zero.
	bodies        index
	history       history
	contacts      contacts
	piles         *piles  // This is nil until the world has had a pile.
	events        []event // The events of the Move in progress.
	nearby        nearby
	met           nearby // The bodies that the ray in progress meets.
	// This is bodies.markAllChanged, stored so that passing it on does not allocate.
	markAllChanged func()
}

type columns struct {
	table    *ecs.Table
	position column[sim.Position]
	parent   column[world.Parent]
	steering column[Steering]
	speed    column[Speed]
	velocity column[Velocity]
	body     column[Body]
	wall     column[Wall]
	sensor   column[Sensor]
	touching column[touching]
}

func cacheOf(w *sim.World) *cache {
	core := (*world.World)(w)
	return core.Index(reflect.TypeFor[cache](), func() world.Index { return newCache(core) }).(*cache)
}

func newCache(w *world.World) *cache {
	c := &cache{columns: columns{
		table:    w.Table(),
		position: columnOf[sim.Position](w),
		parent:   columnOf[world.Parent](w),
		steering: columnOf[Steering](w),
		speed:    columnOf[Speed](w),
		velocity: columnOf[Velocity](w),
		body:     columnOf[Body](w),
		wall:     columnOf[Wall](w),
		sensor:   columnOf[Sensor](w),
		touching: columnOf[touching](w),
	}}
	c.steerWatch = ecs.NewWatch(c.steering.Column, c.speed.Column, c.velocity.Column)
	c.velocityWatch = ecs.NewWatch(c.velocity.Column, c.parent.Column)
	c.bodies = newIndex(&c.columns)
	c.history = newHistory(w)
	c.markAllChanged = c.bodies.markAllChanged
	return c
}

// Settle is called by the world at the end of each tick.
func (c *cache) Settle() { c.history.record(&c.bodies, c.bodies.settle()) }

// List adds to a prefetch list what Steer, Move and Settle touch when there are no bodies. With
// bodies, the work takes far longer than any wait for memory.
func (c *cache) List(l *prefetch.List) {
	prefetch.Add(l, &c.columns)
	prefetch.Add(l, &c.moving)
	prefetch.Add(l, &c.bodies.watch)
	prefetch.Add(l, &c.bodies.stale)
	prefetch.Add(l, &c.bodies.travelled)
	prefetch.Add(l, &c.history.depth)
	prefetch.Add(l, &c.history.held)
	prefetch.Add(l, &c.events)
	for _, column := range [...]*ecs.Column{
		c.body.Column, c.wall.Column, c.sensor.Column, c.touching.Column,
	} {
		column.List(l)
	}
}
