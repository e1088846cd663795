package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// index finds bodies by place. It catches up with changes only when it is queried, so a world that
// has no wall entity, sensor or query never builds it. Walls and sensors have grids of their own,
// so that a crowd does not slow the search for them.
type index struct {
	*columns
	watch   *ecs.Watch
	stale   ecs.Bitset // The slots that were written to since the last refresh.
	taken   ecs.Bitset // The slots that were taken from the watch in this tick.
	entries []entry    // The entry of each slot.

	all, walls, sensors grid
	loose               grid       // The sensors that are not in a pile.
	piled               ecs.Bitset // The sensors that are.

	changed   ecs.Bitset // The slots that have changed since contacts were last found.
	travelled ecs.Bitset // The slots that the Move in progress has moved.
	paths     []path     // The path of each slot in travelled.
}

type entry struct {
	bodyState
	area area // This covers the body, and also its path if it got there by moving.
}

// bodyState is all that the index reads from an entity.
type bodyState struct {
	entity sim.Entity
	// The entity is a root with a body and a finite position. If not, the fields below are zero.
	placed bool
	sensor bool
	piled  bool // It is a sensor in a pile.
	wall   wallState
	shape  space.Body
}

// wallState says whether an entity has a Wall, and whether that is off.
type wallState uint8

const (
	notWall wallState = iota
	wallOn
	wallOff
)

func newIndex(c *columns) index {
	watch := ecs.NewWatch(c.position.Column, c.parent.Column, c.body.Column,
		c.wall.Column, c.sensor.Column, c.touching.Column)
	return index{columns: c, watch: watch}
}

// settle is called at the end of a tick, and returns all the slots that were written to in it. It
// marks them as stale, because game code may have written through an old pointer after a query.
func (x *index) settle() *ecs.Bitset {
	written := x.watch.Settle()
	written.AddAll(&x.taken)
	x.taken.Clear()
	x.stale.AddAll(written)
	return written
}

// refresh brings the entries and the grids up to date.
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
		if x.entries[slot].bodyState != f {
			x.insert(slot, f)
		}
	}
	x.stale.Clear()
}

func (x *index) read(slot ecs.Slot) bodyState {
	if !x.body.has(slot) && !x.touching.has(slot) {
		return bodyState{}
	}
	f := bodyState{entity: sim.Entity(x.table.ID(slot))}
	if x.body.has(slot) && x.position.has(slot) && !x.parent.has(slot) && finite(x.position.at(slot).Vec()) {
		f.placed = true
		f.shape = x.body.at(slot).at(x.position.at(slot))
		f.sensor = x.sensor.has(slot)
		f.piled = f.sensor && x.touching.get(slot).has(f.entity)
		if x.wall.get(slot).Off {
			f.wall = wallOff
		} else if x.wall.has(slot) {
			f.wall = wallOn
		}
	}
	return f
}

// insert stores a slot's new state, and puts it in the grids where it belongs.
func (x *index) insert(slot ecs.Slot, f bodyState) {
	a := areaOf(f.shape)
	if x.travelled.Has(slot) {
		a = areaAlong(f.shape, x.paths[slot].from, x.paths[slot].bend)
	}
	x.entries[slot] = entry{f, a}
	x.changed.Add(slot)
	update := func(g *grid, belongs bool) {
		if belongs {
			g.put(slot, a)
		} else {
			g.remove(slot)
		}
	}
	update(&x.all, f.placed)
	update(&x.walls, f.wall == wallOn)
	update(&x.sensors, f.sensor)
	x.setPiled(slot, f.piled)
}

// setPiled notes whether a slot is a sensor in a pile.
func (x *index) setPiled(slot ecs.Slot, piled bool) {
	e := &x.entries[slot]
	e.piled = piled
	if piled {
		x.piled.Add(slot)
	} else {
		x.piled.Remove(slot)
	}
	if e.sensor && !piled {
		x.loose.put(slot, e.area)
	} else {
		x.loose.remove(slot)
	}
}

// markAllChanged makes the next search for contacts look at every body, as it does in a world that
// was just restored. It is called on a rollback, which undoes the contacts that were found but
// cannot tell the index which bodies had changed.
func (x *index) markAllChanged() {
	for slot := range x.entries {
		x.changed.Add(ecs.Slot(slot))
	}
}

// find returns the slot of an entity that is placed.
func (x *index) find(e sim.Entity) (ecs.Slot, bool) {
	slot, alive := x.table.Slot(ecs.ID(e))
	return slot, alive && int(slot) < len(x.entries) && x.entries[slot].placed
}

// search appends the slots of a grid whose areas overlap a, in no order.
func (x *index) search(dst []ecs.Slot, g *grid, a area) []ecs.Slot {
	for cell := range g.near(a) {
		dst = x.appendOverlapping(dst, cell, a)
	}
	return dst
}

// appendOverlapping appends those of some slots whose areas overlap a.
func (x *index) appendOverlapping(dst, slots []ecs.Slot, a area) []ecs.Slot {
	for _, slot := range slots {
		if x.entries[slot].area.overlaps(a) {
			dst = append(dst, slot)
		}
	}
	return dst
}
