package motion

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
)

// A sensor ordinarily notices every body, so n sensors on one spot would make n² pairs. A sensor in
// a pile notices only players and the bodies that a handler asks for. Whether a sensor is in a pile
// is part of the world's state, and is decided from that state alone.

const (
	// pileSize is the most sensors that a sensor can touch without being in a pile.
	pileSize = 64
	// recheckTicks is how often a piled sensor is asked whether it is still crowded. It is prime, so
	// that every sensor has its turn even if Move runs only in every second or third tick.
	recheckTicks = 31
	// maxPileContacts is the number of contacts after which a Move leaves the resting pairs of its
	// piles to the next Move. After as many again, it leaves the moving pairs too.
	maxPileContacts = 1 << 17
)

// crowded reports whether a sensor touches more than pileSize other sensors.
func (x *index) crowded(sensor ecs.Slot) bool {
	e := &x.entries[sensor]
	count := 0
	enough := func(others []ecs.Slot) bool {
		for _, slot := range others {
			other := &x.entries[slot]
			if other.area.overlaps(e.area) && e.shape.Touches(other.shape) {
				count++
			}
			if count > pileSize {
				return true
			}
		}
		return false
	}
	// The sensors that came to its cell just after it are the likeliest to be in the same pile.
	before, after := x.sensors.cells.Around(sensor)
	if enough(after) || enough(before) {
		return true
	}
	own, _ := x.sensors.cells.Key(sensor)
	for cell := range x.sensors.near(e.area) {
		if key, _ := x.sensors.cells.Key(cell[0]); key != own && enough(cell) {
			return true
		}
	}
	return false
}

// joinPile puts a loose sensor in a pile. Its list is cut down when the piles are updated.
func (c *cache) joinPile(sensor ecs.Slot) {
	bodies := append(c.touching.get(sensor).Bodies.Slice(), c.bodies.entries[sensor].entity)
	slices.Sort(bodies)
	c.touching.set(sensor, touching{sim.ListOf(bodies...)})
	c.bodies.setPiled(sensor, true)
	c.bodies.changed.Add(sensor)
}

// leavePile makes a sensor loose again.
func (c *cache) leavePile(sensor ecs.Slot) {
	k := &c.contacts
	k.began = k.began[:0]
	k.left = append(k.left[:0], c.bodies.entries[sensor].entity)
	c.updateTouching(sensor, c.touching.get(sensor))
	c.bodies.setPiled(sensor, false)
}

// thinPiles frees the piled sensors whose turn it is, if they are no longer crowded. The turn
// depends only on the tick and the entity, so it is the same in a restored world.
func (c *cache) thinPiles(tick uint64) {
	x := &c.bodies
	for sensor := range x.piled.All() {
		turn := uint64(x.entries[sensor].entity) % recheckTicks
		if turn == tick%recheckTicks && !x.crowded(sensor) {
			c.leavePile(sensor)
			x.changed.Add(sensor)
		}
	}
}

// piles finds the contacts of the sensors that are in piles.
type piles struct {
	interests []interest
	watch     *ecs.Watch // This watches the components that the handlers ask for.
	changed   ecs.Bitset // The slots that have changed since they were last filed.
	due       ecs.Bitset // The sensors whose contacts must be looked for. They are in no grid.
	filedAt   []area     // The area under which each slot's body is filed.
	pairs     []pair
	slots     []ecs.Slot
}

// updatePiles checks the piled sensors that have changed, or near which a wanted body has.
func (c *cache) updatePiles() {
	p, x := c.piles, &c.bodies
	p.changed.AddAll(&x.changed)
	if x.piled.Empty() {
		return
	}
	for slot := range p.watch.Take().All() {
		if int(slot) < len(x.entries) && p.misfiled(x, slot) {
			p.changed.Add(slot)
		}
	}
	for slot := range p.changed.All() {
		p.makeDue(slot)
	}
	for slot := range p.changed.All() {
		p.fileBody(x, slot)
	}
	p.changed.Clear()

	limit := len(c.events) + maxPileContacts
	for sensor := range p.due.All() {
		if len(c.events) >= limit {
			c.updateMovingPairs()
			break
		}
		p.due.Remove(sensor)
		if x.entries[sensor].piled {
			c.updatePiledSensor(sensor)
		}
	}
}

// updateMovingPairs checks the due sensors for just those pairs in which one of the two has
// travelled. These cannot wait, because a path lasts only for one Move. The sensors stay due.
func (c *cache) updateMovingPairs() {
	p, x := c.piles, &c.bodies
	movers := p.wantedMovers(x)
	limit := len(c.events) + maxPileContacts
	for sensor := range p.due.All() {
		if len(c.events) >= limit {
			break
		}
		p.pairs = p.pairs[:0]
		for i := range p.interests {
			in := &p.interests[i]
			if !in.wantsSensor(x, sensor) {
				continue
			}
			bodies := &movers[i]
			if x.travelled.Has(sensor) {
				bodies = &in.bodies
			}
			p.slots = x.search(p.slots[:0], bodies, x.entries[sensor].area)
			p.pairs = x.pairWith(p.pairs, sensor, p.slots)
		}
		c.updateSensor(sensor, sortPairs(p.pairs), nil)
	}
}

// wantedMovers returns, for each interest, a grid of those of its bodies that have travelled.
func (p *piles) wantedMovers(x *index) []grid {
	movers := make([]grid, len(p.interests))
	for slot := range x.travelled.All() {
		for i := range p.interests {
			if p.interests[i].bodies.has(slot) {
				movers[i].put(slot, x.entries[slot].area)
			}
		}
	}
	return movers
}

// misfiled reports whether an entity has gained or lost a component that a handler asks for.
func (p *piles) misfiled(x *index, slot ecs.Slot) bool {
	for i := range p.interests {
		in := &p.interests[i]
		if in.sensors.has(slot) != in.wantsSensor(x, slot) || in.bodies.has(slot) != in.wantsBody(x, slot) {
			return true
		}
	}
	return false
}

// makeDue takes a sensor out of the grids until it is checked, so that it is found only once
// however many bodies change near it.
func (p *piles) makeDue(sensor ecs.Slot) {
	p.due.Add(sensor)
	for i := range p.interests {
		p.interests[i].sensors.remove(sensor)
	}
}

// fileBody files a changed body under the handlers that ask for it. Their sensors become due, both
// where the body was and where it has gone.
func (p *piles) fileBody(x *index, slot ecs.Slot) {
	p.filedAt = ecs.Grown(p.filedAt, int(slot))
	before, now := p.filedAt[slot], x.entries[slot].area
	p.filedAt[slot] = now
	for i := range p.interests {
		in := &p.interests[i]
		if in.bodies.has(slot) {
			p.makeDueIn(x, &in.sensors, before)
		}
		if in.wantsBody(x, slot) {
			in.bodies.put(slot, now)
			p.makeDueIn(x, &in.sensors, now)
		} else {
			in.bodies.remove(slot)
		}
	}
}

func (p *piles) makeDueIn(x *index, sensors *grid, a area) {
	p.slots = x.search(p.slots[:0], sensors, a)
	for _, sensor := range p.slots {
		p.makeDue(sensor)
	}
}

// updatePiledSensor checks a sensor against the bodies that are asked for, and files it again.
func (c *cache) updatePiledSensor(sensor ecs.Slot) {
	p, x := c.piles, &c.bodies
	p.slots = p.slots[:0]
	for i := range p.interests {
		if in := &p.interests[i]; in.wantsSensor(x, sensor) {
			in.sensors.put(sensor, x.entries[sensor].area)
			p.slots = x.search(p.slots, &in.bodies, x.entries[sensor].area)
		}
	}
	p.pairs = c.appendPairs(p.pairs[:0], sensor, p.slots)
	c.updateSensor(sensor, sortPairs(p.pairs), func(body ecs.Slot) bool {
		for i := range p.interests {
			if in := &p.interests[i]; in.sensors.has(sensor) && in.bodies.has(body) {
				return true
			}
		}
		return false
	})
}
