package motion

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
)

// contacts is what findContacts keeps from one tick to the next.
type contacts struct {
	seen        []sighting // by slot
	pairs       []pair
	slots       []ecs.Slot
	began, left []sim.Entity
}

// sighting is where a body was when contacts were last found: any sensor that lists it is there.
type sighting struct {
	entity sim.Entity // 0 if the slot had no body
	area   area
}

// pair is a sensor and a body that may have begun or ceased to touch.
type pair struct {
	sensor ecs.Slot
	body   sim.Entity // which may be gone
}

// findContacts looks only at the pairs in which something has changed.
func (c *cache) findContacts() {
	k := &c.contacts
	k.pairs = k.pairs[:0]
	for slot := range c.bodies.stirred.All() {
		c.pairAsSensor(slot)
		c.pairAsBody(slot)
	}
	c.bodies.stirred.Clear()

	slices.SortFunc(k.pairs, func(p, q pair) int { return cmp.Or(cmp.Compare(p.sensor, q.sensor), cmp.Compare(p.body, q.body)) })
	for rest := slices.Compact(k.pairs); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].sensor == rest[0].sensor {
			n++
		}
		c.sense(rest[0].sensor, rest[:n])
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
	before, way := k.seen[slot], sighting{}
	k.seen[slot] = sighting{}
	if e.placed {
		k.seen[slot], way = sighting{e.entity, areaOf(e.shape)}, sighting{e.entity, e.area}
	}
	if before.entity == way.entity && way.area.union(before.area) == way.area {
		before.entity = 0 // it walked, so its way covers where it was
	}
	for _, s := range [...]sighting{before, way} {
		if s.entity == 0 {
			continue
		}
		k.slots = c.bodies.search(k.slots[:0], &c.bodies.sensors, s.area)
		for _, sensor := range k.slots {
			if !c.bodies.stirred.Has(sensor) {
				k.pairs = append(k.pairs, pair{sensor, s.entity})
			}
		}
	}
}

// sense settles one sensor's pairs, which are in order of id.
func (c *cache) sense(slot ecs.Slot, pairs []pair) {
	k, sensor, listed := &c.contacts, &c.bodies.entries[slot], c.touching.get(slot)
	k.began, k.left = k.began[:0], k.left[:0]
	for _, p := range pairs {
		other, placed := c.bodies.find(p.body)
		was, now := listed.has(p.body), placed && sensor.shape.Touches(c.bodies.entries[other].shape)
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
		c.relist(slot, listed)
	}
}

// relist gives a sensor the bodies that began to touch it, and takes those that left.
func (c *cache) relist(slot ecs.Slot, listed touching) {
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
