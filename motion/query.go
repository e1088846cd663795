package motion

import (
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Overlapping returns the entities whose bodies overlap or touch a circle, in order of id. Walls do
// not hide them.
func Overlapping(w *sim.World, centre space.Vec, radius float64) []sim.Entity {
	return AppendOverlapping(w, nil, centre, radius)
}

// AppendOverlapping is like [Overlapping], but appends to a slice that the caller can reuse.
func AppendOverlapping(w *sim.World, dst []sim.Entity, centre space.Vec, radius float64) []sim.Entity {
	return Past{world: w}.appendOverlapping(dst, centre, radius)
}

func (p Past) appendOverlapping(dst []sim.Entity, centre space.Vec, radius float64) []sim.Entity {
	if !(radius >= 0) {
		return dst
	}
	return p.appendTouching(dst, space.Body{Centre: centre, Radius: radius}, 0)
}

// appendTouching appends the bodies that touch a shape, in order of id. It leaves one entity out.
func (p Past) appendTouching(dst []sim.Entity, shape space.Body, except sim.Entity) []sim.Entity {
	c := cacheOf(p.world)
	p.gather(c, &c.nearby, areaOf(shape), except)
	for i, other := range c.nearby.shapes {
		if shape.Touches(other) {
			dst = append(dst, c.nearby.entities[i])
		}
	}
	return dst
}

// Hit is where a ray ended.
type Hit struct {
	Entity   sim.Entity // The entity that was hit, or 0 for a wall of the map.
	Point    space.Vec  // The point where the ray met it.
	Normal   space.Vec  // A unit vector that points out of what was hit.
	Distance float64    // The distance to Point. It is 0 if the ray began inside what it hit.
}

// Ray returns the first wall or body on the line between two points. It passes through the shooter,
// which may be 0, and through walls that are off. If target is not nil, the ray also passes through
// every body for which target returns false, unless that body is a wall. A column's Has method
// makes a good target. A sector that is [sim.World.Unloaded] counts as a wall.
func Ray(w *sim.World, from, to space.Vec, shooter sim.Entity, target func(sim.Entity) bool) (Hit, bool) {
	return Past{world: w}.Ray(from, to, shooter, target)
}

// Ray is like [Ray], among the bodies and doors as they were. The target function sees the world as
// it is now.
func (p Past) Ray(from, to space.Vec, shooter sim.Entity, target func(sim.Entity) bool) (Hit, bool) {
	w, c := p.world, cacheOf(p.world)
	gather := func(n nearby, a area) nearby {
		p.gather(c, &n, a, shooter)
		return n
	}
	stops := func(e sim.Entity, wall wallState) bool {
		return wall == wallOn || wall == notWall && (target == nil || target(e))
	}
	hit, entity, ok := c.cast(w.Map(), from, to, c.body.Len(), gather, stops)
	if edge, cut := firstUnloaded(w, from, to); cut && (!ok || edge.Distance < hit.Distance) {
		return Hit{Point: edge.Point, Normal: edge.Normal, Distance: edge.Distance}, true
	}
	if !ok {
		return Hit{}, false
	}
	return Hit{
		Entity:   entity,
		Point:    hit.Point,
		Normal:   hit.Normal,
		Distance: hit.Distance,
	}, true
}

// LineOfSight reports whether the line between two points touches no wall. Bodies that are not
// walls do not block it, and neither do the entities in ignore, such as a door that is being looked
// at. It returns false if a point is not finite, or if the line touches a sector that is
// [sim.World.Unloaded].
func LineOfSight(w *sim.World, from, to space.Vec, ignore ...sim.Entity) bool {
	c := cacheOf(w)
	gather := func(n nearby, a area) nearby {
		n.reset()
		if c.wall.Len() > 0 {
			c.bodies.refresh()
			c.bodies.gather(&n, &c.bodies.walls, a, ignore...)
		}
		return n
	}
	_, _, blocked := c.cast(w.Map(), from, to, c.wall.Len(), gather, nil)
	_, cut := firstUnloaded(w, from, to)
	return !blocked && !cut && finite(to.Sub(from))
}

// firstUnloaded returns where a ray meets a sector that is not awake, whose walls are unknown.
func firstUnloaded(w *sim.World, from, to space.Vec) (space.Hit, bool) {
	if !finite(to.Sub(from)) {
		return space.Hit{}, false
	}
	return (*world.World)(w).Frontier(from, to)
}
