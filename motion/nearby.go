package motion

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// nearby is some bodies, ready for package space. They are in order of id, since the first wins a tie.
type nearby struct {
	slots    []ecs.Slot
	entities []sim.Entity
	shapes   []space.Body // of the entities
	doors    []door       // of the entities
}

func (n *nearby) reset() {
	n.slots, n.entities, n.shapes, n.doors = n.slots[:0], n.entities[:0], n.shapes[:0], n.doors[:0]
}

func (n *nearby) add(e sim.Entity, shape space.Body, d door) {
	n.entities, n.shapes, n.doors = append(n.entities, e), append(n.shapes, shape), append(n.doors, d)
}

// entity returns which of the bodies was hit, or 0 for the map.
func (n *nearby) entity(hit space.Hit) sim.Entity {
	if hit.Other < 0 {
		return 0
	}
	return n.entities[hit.Other]
}

// gather fills n with the bodies of a grid that may be in an area, but for the given ones.
func (x *index) gather(n *nearby, g *grid, a area, except ...sim.Entity) {
	n.reset()
	n.slots = x.search(n.slots, g, a)
	slices.SortFunc(n.slots, func(p, q ecs.Slot) int { return cmp.Compare(x.entries[p].entity, x.entries[q].entity) })
	for _, slot := range n.slots {
		if e := &x.entries[slot]; !slices.Contains(except, e.entity) {
			n.add(e.entity, e.shape, e.door)
		}
	}
}
