package console

import (
	"math"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

const (
	maxDots       = 5000 // A chart shows about this many entities, plus all the players.
	maxSquares    = 128  // A chart is at most this many squares across.
	maxCoordinate = 1e15 // Positions beyond this, or that are NaN, are left off the chart.
)

// box is a rectangle: its least x and y, followed by its greatest x and y.
type box [4]float64

func (b box) contains(at space.Vec) bool {
	return at.X >= b[0] && at.Y >= b[1] && at.X <= b[2] && at.Y <= b[3]
}

// clamped limits a box to ±maxCoordinate. A box that is inside out becomes a line.
func (b box) clamped() box {
	for i, edge := range b {
		b[i] = min(max(edge, -maxCoordinate), maxCoordinate)
	}
	return box{b[0], b[1], max(b[0], b[2]), max(b[1], b[3])}
}

// chart is a part of a world as the console's map draws it. Its size is bounded, however large the
// world is.
type chart struct {
	// Bounds covers every entity that has a position, in view or not. It is null if there is none.
	Bounds *box `json:"bounds"`
	// InView counts the entities in the view.
	InView int `json:"inView"`
	// Dots has the id, x, y and category of each entity that is drawn.
	Dots [][4]float64 `json:"dots"`
	// Square is the side of the squares in Counts and Awake. It starts as the sector size, and is
	// doubled until few enough squares are in view.
	Square float64 `json:"square"`
	// Counts has the x, y and number of entities of each square that is not empty.
	Counts [][3]int32 `json:"counts"`
	// Awake lists the squares of a Large world that contain an awake sector.
	Awake [][2]int32 `json:"awake"`
}

// drawChart charts the wanted part of a world, or all of it if wanted is nil.
func drawChart(s *inspect.Survey, sectorSize float64, wanted *box, categoryOf func(ecs.Slot) int) chart {
	c := chart{
		Bounds: boundsOf(s),
		Dots:   [][4]float64{},
		Square: sectorSize,
		Counts: [][3]int32{},
		Awake:  [][2]int32{},
	}
	var view box
	if wanted != nil {
		view = wanted.clamped()
	} else if c.Bounds != nil {
		view = *c.Bounds
	}
	for max(view[2]-view[0], view[3]-view[1]) > maxSquares*c.Square {
		c.Square *= 2
	}
	// Widen the view to the edges of the squares that it touches.
	squares := box{
		math.Floor(view[0]/c.Square) * c.Square, math.Floor(view[1]/c.Square) * c.Square,
		math.Floor(view[2]/c.Square+1) * c.Square, math.Floor(view[3]/c.Square+1) * c.Square,
	}
	c.count(s, view, squares, sectorSize)
	// A crowded view shows a sample. It is chosen by id, so the same entities stay on the map from
	// one chart to the next.
	share := maxDots / float64(max(c.InView, 1))
	for slot := range s.Placed.All() {
		id, at := s.IDs[slot], s.Positions[slot]
		if view.contains(at) && (scatter(id) < share || s.Players[id] != "") {
			c.Dots = append(c.Dots, [4]float64{
				float64(id), round(at.X), round(at.Y), float64(categoryOf(slot)),
			})
		}
	}
	return c
}

// count fills in InView, Counts and Awake.
func (c *chart) count(s *inspect.Survey, view, squares box, sectorSize float64) {
	counts := map[tick.Sector]int32{}
	awake := map[tick.Sector]bool{}
	for slot := range s.Placed.All() {
		if at := s.Positions[slot]; squares.contains(at) {
			counts[sector.Of(at, c.Square)]++
			if view.contains(at) {
				c.InView++
			}
		}
	}
	for at, count := range counts {
		c.Counts = append(c.Counts, [3]int32{at.X, at.Y, count})
	}
	for _, at := range s.Awake {
		middle := space.Vec{X: float64(at.X) + 0.5, Y: float64(at.Y) + 0.5}.Scale(sectorSize)
		if squares.contains(middle) {
			awake[sector.Of(middle, c.Square)] = true
		}
	}
	for at := range awake {
		c.Awake = append(c.Awake, [2]int32{at.X, at.Y})
	}
}

// boundsOf returns the box around all positions that can be charted, or nil if there are none.
func boundsOf(s *inspect.Survey) (bounds *box) {
	chartable := box{-maxCoordinate, -maxCoordinate, maxCoordinate, maxCoordinate}
	for slot := range s.Placed.All() {
		at := s.Positions[slot]
		if !chartable.contains(at) {
			continue
		}
		if bounds == nil {
			bounds = &box{at.X, at.Y, at.X, at.Y}
		}
		*bounds = box{
			min(bounds[0], at.X), min(bounds[1], at.Y), max(bounds[2], at.X), max(bounds[3], at.Y),
		}
	}
	return bounds
}

// scatter spreads ids evenly from 0 to 1, by the golden ratio.
func scatter(id ecs.ID) float64 { return float64(uint64(id)*0x9e3779b97f4a7c15>>11) / (1 << 53) }

func round(x float64) float64 { return math.Round(x*100) / 100 }
