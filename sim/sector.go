package sim

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/space"
)

// Sector is a square of a world.
type Sector struct {
	// X and Y count sectors from the origin.
	X, Y int
	// Min and Max are opposite corners. Min is inside the sector, and Max is just outside it.
	Min, Max space.Vec
}

// OnSector runs in a Large world when a player comes near a sector that was asleep, after its
// entities have woken. first is true only once for each sector, which is the time to fill it.
func OnSector(fn func(w *World, sector Sector, first bool)) Handler {
	return Handler(world.Handle(rules.OnSector, nil, fn, func(w *world.World, _ ecs.ID, value any) error {
		contents := value.(tick.SectorContents)
		size := w.Kind().SectorSize
		x, y := float64(contents.Sector.X), float64(contents.Sector.Y)
		sector := Sector{
			X:   int(x),
			Y:   int(y),
			Min: space.Vec{X: x * size, Y: y * size},
			Max: space.Vec{X: (x + 1) * size, Y: (y + 1) * size},
		}
		fn((*World)(w), sector, !contents.Generated)
		return nil
	}))
}

// Unloaded reports whether a point of a Large world is in a sector that is asleep or still loading.
// Queries do not find the entities that are stored there, and package motion treats the sector as
// solid. An entity that is spawned or teleported there is added to the sector, and falls asleep
// with it unless a player comes near.
func (w *World) Unloaded(at space.Vec) bool { return w.core().Unloaded(at) }
