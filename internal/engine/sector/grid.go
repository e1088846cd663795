// Package sector knows who is where: which entities, and which players, are in each square of a world.
package sector

import (
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// edge is the outermost sector. It leaves room to add a view's radius without overflow.
const edge = 1 << 30

// Grid files the roots that have a position. It catches up with changes when it is asked.
type Grid struct {
	size      float64
	positions *ecs.Column // of space.Vec
	parents   *ecs.Column
	watch     *ecs.Watch
	places    []tick.Place // by slot
	unfiled   ecs.Bitset   // the slots whose place is not the one in the buckets, which only queries need
	everyone  ecs.Buckets[tick.Sector]
	players   ecs.Buckets[tick.Sector]
	isPlayer  ecs.Bitset

	// Crossed holds the slots whose place has changed since its reader last cleared it.
	Crossed ecs.Bitset
}

// NewGrid makes a grid of squares with the given side.
func NewGrid(size float64, positions, parents *ecs.Column) *Grid {
	return &Grid{size: size, positions: positions, parents: parents, watch: ecs.NewWatch(positions, parents)}
}

// SetPlayer says whether a slot is a player's. It is set before the slot has a position, and unset after.
func (g *Grid) SetPlayer(slot ecs.Slot, is bool) {
	if is {
		g.isPlayer.Add(slot)
		g.place(slot, tick.Place{}) // its last entity may still be there, and in the same sector
	} else {
		g.isPlayer.Remove(slot)
	}
	g.unfiled.Add(slot)
}

// IsPlayer reports what SetPlayer said.
func (g *Grid) IsPlayer(slot ecs.Slot) bool { return g.isPlayer.Has(slot) }

// List adds what a tick touches, unless it settles the grid.
func (g *Grid) List(l *prefetch.List) {
	prefetch.Add(l, &g.Crossed)
	prefetch.Add(l, &g.isPlayer)
}

// Refresh catches up in the middle of a tick.
func (g *Grid) Refresh() { g.refile(g.watch.Take()) }

// Settle catches up at the end of a tick.
func (g *Grid) Settle() { g.refile(g.watch.Settle()) }

// Place returns where a slot was when the grid last caught up.
func (g *Grid) Place(slot ecs.Slot) tick.Place {
	if int(slot) < len(g.places) {
		return g.places[slot]
	}
	return tick.Place{}
}

// In returns the roots that were in a sector when the grid last caught up, in no order. The caller only reads it.
func (g *Grid) In(sector tick.Sector) []ecs.Slot {
	g.file()
	return g.everyone.Of(sector)
}

func (g *Grid) refile(changed *ecs.Bitset) {
	for page, word := range changed.Pages {
		roots := word & g.positions.Present().Word(page) &^ g.parents.Present().Word(page)
		for slot := range ecs.Slots(page, word&^roots) {
			if g.Place(slot).Placed {
				g.cross(slot, tick.Place{})
			}
		}
		for slot := range ecs.Slots(page, roots) {
			at := (*[ecs.PageSize]space.Vec)(g.positions.Page(page))[slot%ecs.PageSize]
			if place := (tick.Place{Sector: tick.Sector{X: line(at.X / g.size), Y: line(at.Y / g.size)}, Placed: true}); place != g.Place(slot) {
				g.cross(slot, place)
			}
		}
	}
}

func (g *Grid) cross(slot ecs.Slot, to tick.Place) {
	g.place(slot, to)
	g.Crossed.Add(slot)
	g.unfiled.Add(slot)
}

func (g *Grid) place(slot ecs.Slot, at tick.Place) {
	g.places = ecs.Grown(g.places, int(slot))
	g.places[slot] = at
}

// file brings the buckets up to the places.
func (g *Grid) file() {
	for slot := range g.unfiled.All() {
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
	g.unfiled.Clear()
}

func (g *Grid) position(slot ecs.Slot) space.Vec { return *(*space.Vec)(g.positions.At(slot)) }

func (g *Grid) sectorOf(at space.Vec) tick.Sector { return Of(at, g.size) }

// Of returns the sector of a point, in a grid of squares with the given side.
func Of(at space.Vec, size float64) tick.Sector {
	return tick.Sector{X: line(at.X / size), Y: line(at.Y / size)}
}

// line puts NaN at 0, where clients see it too.
func line(x float64) int32 {
	switch n := math.Floor(x); {
	case n > edge:
		return edge
	case n >= -edge:
		return int32(n)
	case n < -edge:
		return -edge
	}
	return 0
}

// AppendWithin adds the entities at most radius from centre, in order of id.
func AppendWithin[E ~uint64](g *Grid, dst []E, centre space.Vec, radius float64) []E {
	return appendWithin(g, &g.everyone, dst, centre, radius)
}

// AppendPlayersWithin is AppendWithin for players. Its cost does not depend on how many other entities there are.
func AppendPlayersWithin[E ~uint64](g *Grid, dst []E, centre space.Vec, radius float64) []E {
	return appendWithin(g, &g.players, dst, centre, radius)
}

func appendWithin[E ~uint64](g *Grid, buckets *ecs.Buckets[tick.Sector], dst []E, centre space.Vec, radius float64) []E {
	if !(radius >= 0) {
		return dst
	}
	g.Refresh()
	g.file()
	start, table := len(dst), g.positions.Table()
	gather := func(slots []ecs.Slot) {
		for _, slot := range slots {
			if gap := g.position(slot).Sub(centre); gap.Dot(gap) <= radius*radius {
				dst = append(dst, E(table.ID(slot)))
			}
		}
	}
	reach := space.Vec{X: radius, Y: radius}
	low, high := g.sectorOf(centre.Sub(reach)), g.sectorOf(centre.Add(reach))
	if (int64(high.X)-int64(low.X)+1)*(int64(high.Y)-int64(low.Y)+1) > int64(buckets.Len()) {
		for slots := range buckets.All() { // fewer sectors are occupied than in range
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
