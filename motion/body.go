package motion

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// maxSize is the largest radius or half width that package space takes.
const maxSize = 1e9

// Body is an entity's shape, centred on its position. Walls stop it, and sensors and queries find
// it. Other bodies do not stop it, so any number may share a point. A body that has both a radius
// and a size is a box with round corners, which is larger than that size by the radius on every
// side.
type Body struct {
	Radius        float64 // The radius is added on every side of the box.
	Width, Height float64 // The size of the box. Both are 0 for a disc.
}

// Round returns a body that is a disc.
func Round(radius float64) Body { return Body{Radius: radius} }

// Box returns a body that is an axis-aligned box.
func Box(width, height float64) Body { return Body{Width: width, Height: height} }

// Wall turns an entity's [Body] into a wall, such as a door. If it closes on another body, that
// body can move out of it or along it, but no deeper. A wall that moves pushes nothing.
type Wall struct {
	Off bool // While Off is set, bodies, rays and sight pass through the wall.
}

// at returns the body's shape at a position.
func (b Body) at(p sim.Position) space.Body {
	half := space.Vec{X: clamp(float64(b.Width/2), maxSize), Y: clamp(float64(b.Height/2), maxSize)}
	return space.Body{Centre: p.Vec(), Half: half, Radius: clamp(b.Radius, maxSize)}
}
