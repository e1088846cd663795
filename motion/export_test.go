package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// Forget drops all that is not state, as restoring a world does.
func Forget(w *sim.World) { *cacheOf(w) = *newCache((*world.World)(w)) }

// Work counts the entities that the last Move moved, and the pairs that it checked for contact.
func Work(w *sim.World) (moved, pairs int) {
	c := cacheOf(w)
	for range c.moving.All() {
		moved++
	}
	return moved, len(c.contacts.pairs)
}

// WatchWrites returns a function that counts the entities written to since its last call.
func WatchWrites(w *sim.World) func() int {
	c := cacheOf(w)
	watch := ecs.NewWatch(c.position.Column, c.velocity.Column, c.touching.Column)
	watch.Settle()
	return func() (n int) {
		for range watch.Settle().All() {
			n++
		}
		return n
	}
}

// PastWork counts the old poses that are kept, and the bodies that a query of the past will file again.
func PastWork(w *sim.World) (poses, stale int) {
	h := &cacheOf(w).history
	for _, j := range h.journals {
		poses += len(j.poses)
	}
	for range h.stale.All() {
		stale++
	}
	return poses, stale
}

// Listed counts the pairs that the world remembers as touching.
func Listed(w *sim.World) (pairs int) {
	lists := sim.Col[touching](w)
	for e := range sim.Join(lists) {
		pairs += lists.Get(e).Bodies.Len()
	}
	return pairs - Piled(w)
}

// Piled counts the sensors that are in piles.
func Piled(w *sim.World) (sensors int) {
	for range cacheOf(w).bodies.piled.All() {
		sensors++
	}
	return sensors
}
