package motion

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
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

// findContacts updates what each sensor touches, and queues Contact events. It looks only at the
// pairs in which something has changed.
func (c *cache) findContacts() {
	k := &c.contacts
	k.pairs = k.pairs[:0]
	for slot := range c.bodies.changed.All() {
		c.pairAsSensor(slot)
		c.pairAsBody(slot)
	}
	c.bodies.changed.Clear()

	slices.SortFunc(k.pairs, func(p, q pair) int {
		return cmp.Or(cmp.Compare(p.sensor, q.sensor), cmp.Compare(p.body, q.body))
	})
	// Handle the pairs of one sensor at a time.
	rest := slices.Compact(k.pairs)
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].sensor == rest[0].sensor {
			n++
		}
		c.updateSensor(rest[0].sensor, rest[:n])
		rest = rest[n:]
	}
}

// pairAsSensor pairs a changed sensor with the bodies that it lists and those that it may touch.
func (c *cache) pairAsSensor(sensor ecs.Slot) {
	k, e := &c.contacts, &c.bodies.entries[sensor]
	if !e.placed || !e.sensor {
		c.touching.Remove(sensor)
		return
	}
	for _, body := range c.touching.get(sensor).Bodies.All() {
		k.pairs = append(k.pairs, pair{sensor, body})
	}
	k.slots = c.bodies.search(k.slots[:0], &c.bodies.all, e.area)
	for _, slot := range k.slots {
		if slot != sensor {
			k.pairs = append(k.pairs, pair{sensor, c.bodies.entries[slot].entity})
		}
	}
}

// pairAsBody pairs a changed body with the unchanged sensors where it was and where it has gone.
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
		k.slots = c.bodies.search(k.slots[:0], &c.bodies.sensors, s.area)
		for _, sensor := range k.slots {
			if !c.bodies.changed.Has(sensor) {
				k.pairs = append(k.pairs, pair{sensor, s.entity})
			}
		}
	}
}

// updateSensor checks the pairs of one sensor, which are in order of the body's id.
func (c *cache) updateSensor(slot ecs.Slot, pairs []pair) {
	k := &c.contacts
	sensor := &c.bodies.entries[slot]
	listed := c.touching.get(slot)
	k.began = k.began[:0]
	k.left = k.left[:0]
	for _, p := range pairs {
		other, placed := c.bodies.find(p.body)
		was := listed.has(p.body)
		now := placed && sensor.shape.Touches(c.bodies.entries[other].shape)
		if was && !now {
			k.left = append(k.left, p.body)
		}
		if was || !placed {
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
