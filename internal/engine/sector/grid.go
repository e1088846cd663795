// Package sector is the spatial index of a world: it knows which entities and which players are in
// each square.
package sector

import (
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// maxCoordinate is the coordinate of the outermost sector. It leaves room to add a view's radius
// without overflow.
const maxCoordinate = 1 << 30

// Grid indexes by sector the root entities that have a position. It catches up with changes when it
// is queried.
type Grid struct {
	size         float64
	positions    *ecs.Column // The values are space.Vecs.
	parents      *ecs.Column
	watch        *ecs.Watch
	places       []tick.Place // The place of each slot.
	staleBuckets ecs.Bitset   // The slots whose buckets are out of date. Only queries need the buckets.
	everyone     ecs.Buckets[tick.Sector]
	players      ecs.Buckets[tick.Sector]
	isPlayer     ecs.Bitset

	// Crossed holds the slots whose place has changed since its reader last cleared it.
	Crossed ecs.Bitset
}

// NewGrid makes a grid of squares with the given side.
func NewGrid(size float64, positions, parents *ecs.Column) *Grid {
	return &Grid{
		size:      size,
		positions: positions,
		parents:   parents,
		watch:     ecs.NewWatch(positions, parents),
	}
}

// SetPlayer says whether a slot is a player's. Set it before the slot gets a position, and unset it
// after the slot loses that.
func (g *Grid) SetPlayer(slot ecs.Slot, is bool) {
	if is {
		g.isPlayer.Add(slot)
		// The slot's previous entity may still be recorded, and in the same sector.
		g.place(slot, tick.Place{})
	} else {
		g.isPlayer.Remove(slot)
	}
	g.staleBuckets.Add(slot)
}

// IsPlayer reports what SetPlayer said.
func (g *Grid) IsPlayer(slot ecs.Slot) bool { return g.isPlayer.Has(slot) }

// List adds to a prefetch list what a tick touches if it does not settle the grid.
func (g *Grid) List(l *prefetch.List) {
	prefetch.Add(l, &g.Crossed)
	prefetch.Add(l, &g.isPlayer)
}

// Refresh catches up in the middle of a tick.
func (g *Grid) Refresh() { g.updatePlaces(g.watch.Take()) }

// Settle catches up at the end of a tick.
func (g *Grid) Settle() { g.updatePlaces(g.watch.Settle()) }

// Place returns where a slot was when the grid last caught up.
func (g *Grid) Place(slot ecs.Slot) tick.Place {
	if int(slot) < len(g.places) {
		return g.places[slot]
	}
	return tick.Place{}
}

// In returns the roots that were in a sector when the grid last caught up, in no order. The caller
// must not change the slice.
func (g *Grid) In(sector tick.Sector) []ecs.Slot {
	g.updateBuckets()
	return g.everyone.Of(sector)
}

// updatePlaces works out the place of each changed slot.
func (g *Grid) updatePlaces(changed *ecs.Bitset) {
	for page, word := range changed.Pages {
		changed.FetchAhead(page, g.fetch)
		roots := word & g.positions.Present().Word(page) &^ g.parents.Present().Word(page)
		for slot := range ecs.Slots(page, word&^roots) {
			if g.Place(slot).Placed {
				g.cross(slot, tick.Place{})
			}
		}
		for slot := range ecs.Slots(page, roots) {
			at := g.position(slot)
			sector := tick.Sector{X: coordinate(at.X / g.size), Y: coordinate(at.Y / g.size)}
			place := tick.Place{Sector: sector, Placed: true}
			if place != g.Place(slot) {
				g.cross(slot, place)
			}
		}
	}
}

// fetch prefetches what updatePlaces reads of a slot.
func (g *Grid) fetch(slot ecs.Slot) {
	g.positions.Fetch(slot)
	if int(slot) < len(g.places) {
		prefetch.Fetch(&g.places[slot])
	}
}

func (g *Grid) cross(slot ecs.Slot, to tick.Place) {
	g.place(slot, to)
	g.Crossed.Add(slot)
	g.staleBuckets.Add(slot)
}

func (g *Grid) place(slot ecs.Slot, at tick.Place) {
	g.places = ecs.Grown(g.places, int(slot))
	g.places[slot] = at
}

// updateBuckets brings the buckets up to date with the places.
func (g *Grid) updateBuckets() {
	for slot := range g.staleBuckets.All() {
		place := g.Place(slot)
		if place.Placed {
			g.everyone.Put(slot, place.Sector)
		} else {
			g.everyone.Remove(slot)
		}
		if place.Placed && g.isPlayer.Has(slot) {
			g.players.Put(slot, place.Sector)
		} else {
			g.players.Remove(slot)
		}
	}
	g.staleBuckets.Clear()
}

func (g *Grid) position(slot ecs.Slot) space.Vec { return *(*space.Vec)(g.positions.At(slot)) }

func (g *Grid) sectorOf(at space.Vec) tick.Sector { return Of(at, g.size) }

// Of returns the sector of a point, in a grid of squares with the given side.
func Of(at space.Vec, size float64) tick.Sector {
	return tick.Sector{X: coordinate(at.X / size), Y: coordinate(at.Y / size)}
}

// coordinate rounds a position, measured in sectors, down to a sector's coordinate. NaN becomes 0,
// which is where clients see it too.
func coordinate(x float64) int32 {
	n := math.Floor(x)
	switch {
	case n > maxCoordinate:
		return maxCoordinate
	case n >= -maxCoordinate:
		return int32(n)
	case n < -maxCoordinate:
		return -maxCoordinate
	}
	return 0
}

// AppendWithin adds the entities at most radius from centre, in order of id.
func AppendWithin[E ~uint64](g *Grid, dst []E, centre space.Vec, radius float64) []E {
	return appendWithin(g, &g.everyone, dst, centre, radius)
}

// AppendPlayersWithin is like AppendWithin, but only for players. Its cost does not depend on how
// many other entities there are.
func AppendPlayersWithin[E ~uint64](g *Grid, dst []E, centre space.Vec, radius float64) []E {
	return appendWithin(g, &g.players, dst, centre, radius)
}

func appendWithin[E ~uint64](
	g *Grid, buckets *ecs.Buckets[tick.Sector], dst []E, centre space.Vec, radius float64,
) []E {
	if !(radius >= 0) {
		return dst
	}
	g.Refresh()
	g.updateBuckets()
	start, table := len(dst), g.positions.Table()
	gather := func(slots []ecs.Slot) {
		for _, slot := range slots {
			if gap := g.position(slot).Sub(centre); gap.Dot(gap) <= radius*radius {
				dst = append(dst, E(table.ID(slot)))
			}
		}
	}
	reach := space.Vec{X: radius, Y: radius}
	low := g.sectorOf(centre.Sub(reach))
	high := g.sectorOf(centre.Add(reach))
	inRange := (int64(high.X) - int64(low.X) + 1) * (int64(high.Y) - int64(low.Y) + 1)
	if inRange > int64(buckets.Len()) {
		// Fewer sectors are occupied than are in range, so it is cheaper to visit the occupied
		// ones.
		for slots := range buckets.All() {
			gather(slots)
		}
	} else {
		for y := low.Y; y <= high.Y; y++ {
			for x := low.X; x <= high.X; x++ {
				gather(buckets.Of(tick.Sector{X: x, Y: y}))
			}
		}
	}
	slices.Sort(dst[start:])
	return dst
}
