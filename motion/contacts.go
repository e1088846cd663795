package motion

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// contacts is what findContacts keeps from one tick to the next.
type contacts struct {
	seen        []lastArea // Where each slot's body was when contacts were last found.
	pairs       []pair
	slots       []ecs.Slot
	began, left []sim.Entity
}

// lastArea is where a body was when contacts were last found. Any sensor that lists the body
// overlaps that area.
type lastArea struct {
	entity sim.Entity // This is 0 if the slot had no body.
	area   area
}

// pair is a sensor and a body that may have begun or ceased to touch.
type pair struct {
	sensor ecs.Slot
	body   sim.Entity // The body may no longer exist.
}

// sortPairs sorts pairs in place by sensor and then by body, and returns them without repeats.
func sortPairs(pairs []pair) []pair {
	slices.SortFunc(pairs, func(p, q pair) int {
		return cmp.Or(cmp.Compare(p.sensor, q.sensor), cmp.Compare(p.body, q.body))
	})
	return slices.Compact(pairs)
}

// findContacts updates what each sensor touches, and queues Contact events. It looks only at the
// pairs in which something has changed.
func (c *cache) findContacts(w *world.World) {
	c.thinPiles(w.Tick())
	c.updateLooseSensors()
	if c.piles == nil && !c.bodies.piled.Empty() {
		c.piles = newPiles(w, &c.bodies)
	}
	if c.piles != nil {
		c.updatePiles()
	}
	c.bodies.changed.Clear()
}

// updateLooseSensors finds the contacts of the sensors that are not in a pile, and decides which
// sensors are.
func (c *cache) updateLooseSensors() {
	k := &c.contacts
	k.pairs = k.pairs[:0]
	// The sensors come first, so that the bodies do not search through a pile that has just formed.
	for slot := range c.bodies.changed.All() {
		c.pairAsSensor(slot)
	}
	for slot := range c.bodies.changed.All() {
		c.pairAsBody(slot)
	}

	// Handle the pairs of one sensor at a time.
	rest := sortPairs(k.pairs)
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].sensor == rest[0].sensor {
			n++
		}
		sensor := rest[0].sensor
		mayBeCrowded := n+c.touching.get(sensor).Bodies.Len() > pileSize
		if mayBeCrowded && c.bodies.crowded(sensor) {
			c.joinPile(sensor)
		} else {
			c.updateSensor(sensor, rest[:n], nil)
		}
		rest = rest[n:]
	}
}

// pairAsSensor pairs a changed sensor with the bodies that it lists and those that it may touch,
// unless it is in a pile.
func (c *cache) pairAsSensor(sensor ecs.Slot) {
	k, e := &c.contacts, &c.bodies.entries[sensor]
	if !e.placed || !e.sensor {
		c.touching.Remove(sensor)
		return
	}
	if e.piled {
		if !c.bodies.travelled.Has(sensor) || c.bodies.crowded(sensor) {
			return
		}
		c.leavePile(sensor)
	}
	k.slots = k.slots[:0]
	checked := false
	for cell := range c.bodies.all.near(e.area) {
		if !checked && len(k.slots)+len(cell) > pileSize {
			if c.bodies.crowded(sensor) {
				c.joinPile(sensor)
				return
			}
			checked = true
		}
		k.slots = c.bodies.appendOverlapping(k.slots, cell, e.area)
	}
	k.pairs = c.appendPairs(k.pairs, sensor, k.slots)
}

// appendPairs pairs a sensor with the bodies that it lists, and with those in some slots.
func (c *cache) appendPairs(pairs []pair, sensor ecs.Slot, slots []ecs.Slot) []pair {
	self := c.bodies.entries[sensor].entity
	for _, body := range c.touching.get(sensor).Bodies.All() {
		if body != self {
			pairs = append(pairs, pair{sensor, body})
		}
	}
	return c.bodies.pairWith(pairs, sensor, slots)
}

// pairWith pairs a sensor with the other bodies in some slots.
func (x *index) pairWith(pairs []pair, sensor ecs.Slot, slots []ecs.Slot) []pair {
	for _, slot := range slots {
		if slot != sensor {
			pairs = append(pairs, pair{sensor, x.entries[slot].entity})
		}
	}
	return pairs
}

// pairAsBody pairs a changed body with the unchanged loose sensors where it was and where it has
// gone.
func (c *cache) pairAsBody(slot ecs.Slot) {
	k, e := &c.contacts, &c.bodies.entries[slot]
	k.seen = ecs.Grown(k.seen, int(slot))
	before, way := k.seen[slot], lastArea{}
	k.seen[slot] = lastArea{}
	if e.placed {
		k.seen[slot] = lastArea{e.entity, areaOf(e.shape)}
		way = lastArea{e.entity, e.area}
	}
	if before.entity == way.entity && way.area.union(before.area) == way.area {
		before.entity = 0 // The body got here by moving, so its path already covers where it was.
	}
	for _, s := range [...]lastArea{before, way} {
		if s.entity == 0 {
			continue
		}
		k.slots = c.bodies.search(k.slots[:0], &c.bodies.loose, s.area)
		for _, sensor := range k.slots {
			if !c.bodies.changed.Has(sensor) {
				k.pairs = append(k.pairs, pair{sensor, s.entity})
			}
		}
	}
}

// updateSensor checks the pairs of one sensor, which are in order of the body's id. If wanted
// is not nil, the sensor notices only the bodies for which it returns true.
func (c *cache) updateSensor(slot ecs.Slot, pairs []pair, wanted func(ecs.Slot) bool) {
	k := &c.contacts
	sensor := &c.bodies.entries[slot]
	listed := c.touching.get(slot)
	k.began = k.began[:0]
	k.left = k.left[:0]
	for _, p := range pairs {
		other, noticed := c.bodies.find(p.body)
		noticed = noticed && (wanted == nil || wanted(other))
		was := listed.has(p.body)
		now := noticed && sensor.shape.Touches(c.bodies.entries[other].shape)
		if was && !now {
			k.left = append(k.left, p.body)
		}
		if was || !noticed {
			continue
		}
		if now {
			k.began = append(k.began, p.body)
		}
		if time, met := c.bodies.meet(slot, other); met || now {
			c.events = append(c.events, event{time: time, a: sensor.entity, b: p.body})
		}
	}
	if len(k.began)+len(k.left) > 0 {
		c.updateTouching(slot, listed)
	}
}

// updateTouching adds to a sensor's list the bodies that began to touch it, and removes those that
// left.
func (c *cache) updateTouching(slot ecs.Slot, listed touching) {
	k := &c.contacts
	for _, body := range listed.Bodies.All() {
		if _, left := slices.BinarySearch(k.left, body); !left {
			k.began = append(k.began, body)
		}
	}
	if len(k.began) == 0 {
		c.touching.Remove(slot)
		return
	}
	slices.Sort(k.began)
	c.touching.set(slot, touching{sim.ListOf(k.began...)})
}
