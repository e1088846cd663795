package motion

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// nearby is a list of bodies, ready to be passed to package space. They are in order of id, because
// the first wins a tie.
type nearby struct {
	slots    []ecs.Slot
	entities []sim.Entity
	shapes   []space.Body // The shape of each of the entities.
	walls    []wallState  // The wall state of each of the entities.
}

func (n *nearby) reset() {
	n.slots = n.slots[:0]
	n.entities = n.entities[:0]
	n.shapes = n.shapes[:0]
	n.walls = n.walls[:0]
}

func (n *nearby) add(e sim.Entity, shape space.Body, d wallState) {
	n.entities = append(n.entities, e)
	n.shapes = append(n.shapes, shape)
	n.walls = append(n.walls, d)
}

// insert adds a body at its place in the order, without a wall state.
func (n *nearby) insert(e sim.Entity, shape space.Body) {
	at, _ := slices.BinarySearch(n.entities, e)
	n.entities = slices.Insert(n.entities, at, e)
	n.shapes = slices.Insert(n.shapes, at, shape)
}

// entity returns which of the bodies was hit, or 0 for the map.
func (n *nearby) entity(hit space.Hit) sim.Entity {
	if hit.Other < 0 {
		return 0
	}
	return n.entities[hit.Other]
}

// gather fills n with the bodies of a grid that may be in an area, except the given ones.
func (x *index) gather(n *nearby, g *grid, a area, except ...sim.Entity) {
	n.reset()
	n.slots = x.search(n.slots, g, a)
	slices.SortFunc(n.slots, func(p, q ecs.Slot) int {
		return cmp.Compare(x.entries[p].entity, x.entries[q].entity)
	})
	for _, slot := range n.slots {
		if e := &x.entries[slot]; !slices.Contains(except, e.entity) {
			n.add(e.entity, e.shape, e.wall)
		}
	}
}
