package motion

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// index finds bodies by place. It catches up with changes when it is asked to, so a world that has no wall entity,
// sensor or query never builds it. Walls and sensors have grids of their own, so that a crowd does not slow the
// search for them.
type index struct {
	*columns
	watch   *ecs.Watch
	stale   ecs.Bitset // written to since the last refresh
	taken   ecs.Bitset // from the watch in this tick
	entries []entry    // by slot

	all, walls, sensors grid

	stirred   ecs.Bitset // changed since contacts were last found
	travelled ecs.Bitset // moved by the Move in progress
	paths     []path     // by slot, for those that travelled
}

type entry struct {
	facts
	area area // covers the body, and its path if it got there by moving
}

// facts is all that the index reads from an entity.
type facts struct {
	entity sim.Entity
	placed bool // it is a root with a body and a finite position; if not, the rest is zero
	sensor bool
	door   door
	shape  space.Body
}

// door is what an entity's Wall says.
type door uint8

const (
	noDoor door = iota
	shut
	open
)

func newIndex(c *columns) index {
	watch := ecs.NewWatch(c.position.Column, c.parent.Column, c.body.Column, c.wall.Column, c.sensor.Column, c.touching.Column)
	return index{columns: c, watch: watch}
}

// settle notes what game code may have written, after a query, through a pointer that it took before. It returns all
// that was written to in the tick.
func (x *index) settle() *ecs.Bitset {
	written := x.watch.Settle()
	written.AddAll(&x.taken)
	x.taken.Clear()
	x.stale.AddAll(written)
	return written
}

func (x *index) refresh() {
	written := x.watch.Take()
	x.taken.AddAll(written)
	x.stale.AddAll(written)
	for slot := range x.stale.All() {
		f := x.read(slot)
		if f.entity == 0 && int(slot) >= len(x.entries) {
			continue
		}
		x.entries = ecs.Grown(x.entries, int(slot))
		if x.entries[slot].facts != f {
			x.file(slot, f)
		}
	}
	x.stale.Clear()
}

func (x *index) read(slot ecs.Slot) facts {
	if !x.body.has(slot) && !x.touching.has(slot) {
		return facts{}
	}
	f := facts{entity: sim.Entity(x.table.ID(slot))}
	if x.body.has(slot) && x.position.has(slot) && !x.parent.has(slot) && finite(x.position.at(slot).Vec()) {
		f.placed, f.shape = true, x.body.at(slot).at(x.position.at(slot))
		f.sensor = x.sensor.has(slot)
		if x.wall.get(slot).Off {
			f.door = open
		} else if x.wall.has(slot) {
			f.door = shut
		}
	}
	return f
}

func (x *index) file(slot ecs.Slot, f facts) {
	a := areaOf(f.shape)
	if x.travelled.Has(slot) {
		a = areaAlong(f.shape, x.paths[slot].from, x.paths[slot].bend)
	}
	x.entries[slot] = entry{f, a}
	x.stirred.Add(slot)
	update := func(g *grid, belongs bool) {
		if belongs {
			g.put(slot, a)
		} else {
			g.remove(slot)
		}
	}
	update(&x.all, f.placed)
	update(&x.walls, f.door == shut)
	update(&x.sensors, f.sensor)
}

// stirAll has the next search for contacts look at every body, as it does in a world that was just restored. It
// follows a rollback, which undoes the contacts that were found but cannot tell the index what had been stirred.
func (x *index) stirAll() {
	for slot := range x.entries {
		x.stirred.Add(ecs.Slot(slot))
	}
}

// find returns the slot of an entity that is placed.
func (x *index) find(e sim.Entity) (ecs.Slot, bool) {
	slot, alive := x.table.Slot(ecs.ID(e))
	return slot, alive && int(slot) < len(x.entries) && x.entries[slot].placed
}

// search fills an empty slice with those of a grid whose areas overlap a, in no order.
func (x *index) search(dst []ecs.Slot, g *grid, a area) []ecs.Slot {
	return slices.DeleteFunc(g.appendNear(dst, a), func(slot ecs.Slot) bool { return !x.entries[slot].area.overlaps(a) })
}
