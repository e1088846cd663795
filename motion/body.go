package motion

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// maxSize is the largest radius or half width that package space takes.
const maxSize = 1e9

// Body is an entity's shape, centred on its position. Walls stop it, and sensors and queries find it. Other bodies
// do not stop it, so any number may share a point. With a radius and a size it is a box with round corners, larger
// by the radius on every side.
type Body struct {
	Radius        float64 // added all round the box
	Width, Height float64 // of the box; 0 for a disc
}

// Round returns a disc.
func Round(radius float64) Body { return Body{Radius: radius} }

// Box returns a box along the axes.
func Box(width, height float64) Body { return Body{Width: width, Height: height} }

// Wall makes an entity's [Body] a wall, such as a door. A body that it shuts on can move out or along, but no deeper.
// A wall that moves pushes nothing.
type Wall struct {
	Off bool // lets bodies, rays and sight through
}

func (b Body) at(p sim.Position) space.Body {
	half := space.Vec{X: clamp(float64(b.Width/2), maxSize), Y: clamp(float64(b.Height/2), maxSize)}
	return space.Body{Centre: p.Vec(), Half: half, Radius: clamp(b.Radius, maxSize)}
}
