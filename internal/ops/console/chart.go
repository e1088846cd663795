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
	maxDots    = 5000 // or about that; the players come on top
	maxSquares = 128  // across a chart
	farthest   = 1e15 // what is beyond is left off, with what is not a number
)

// box is the least x and y, and the greatest.
type box [4]float64

func (b box) holds(at space.Vec) bool {
	return at.X >= b[0] && at.Y >= b[1] && at.X <= b[2] && at.Y <= b[3]
}

// clamped also turns a box that is inside out into a line.
func (b box) clamped() box {
	for i, edge := range b {
		b[i] = min(max(edge, -farthest), farthest)
	}
	return box{b[0], b[1], max(b[0], b[2]), max(b[1], b[3])}
}

// chart is a part of a world as the map draws it. Its size does not follow the world's.
type chart struct {
	Bounds *box         `json:"bounds"` // of all that has a place, in view or not; null if nothing has
	InView int          `json:"inView"`
	Dots   [][4]float64 `json:"dots"`   // id, x, y and sort
	Square float64      `json:"square"` // the side of one below: a sector's, doubled until few enough are in view
	Counts [][3]int32   `json:"counts"` // x, y and entities, of each square that has any
	Awake  [][2]int32   `json:"awake"`  // the squares of a Large world that have an awake sector
}

func drawChart(s *inspect.Survey, sectorSize float64, wanted *box, sortOf func(ecs.Slot) int) chart {
	c := chart{Bounds: boundsOf(s), Dots: [][4]float64{}, Square: sectorSize, Counts: [][3]int32{}, Awake: [][2]int32{}}
	var view box
	if wanted != nil {
		view = wanted.clamped()
	} else if c.Bounds != nil {
		view = *c.Bounds
	}
	for max(view[2]-view[0], view[3]-view[1]) > maxSquares*c.Square {
		c.Square *= 2
	}
	squares := box{ // the view, out to the edges of the squares that it touches
		math.Floor(view[0]/c.Square) * c.Square, math.Floor(view[1]/c.Square) * c.Square,
		math.Floor(view[2]/c.Square+1) * c.Square, math.Floor(view[3]/c.Square+1) * c.Square,
	}
	c.count(s, view, squares, sectorSize)
	// Which are left out follows from their ids, so that the same ones are from one chart to the next.
	share := maxDots / float64(max(c.InView, 1))
	for slot := range s.Placed.All() {
		if id, at := s.IDs[slot], s.Positions[slot]; view.holds(at) && (scatter(id) < share || s.Players[id] != "") {
			c.Dots = append(c.Dots, [4]float64{float64(id), round(at.X), round(at.Y), float64(sortOf(slot))})
		}
	}
	return c
}

func (c *chart) count(s *inspect.Survey, view, squares box, sectorSize float64) {
	counts, awake := map[tick.Sector]int32{}, map[tick.Sector]bool{}
	for slot := range s.Placed.All() {
		if at := s.Positions[slot]; squares.holds(at) {
			counts[sector.Of(at, c.Square)]++
			if view.holds(at) {
				c.InView++
			}
		}
	}
	for at, count := range counts {
		c.Counts = append(c.Counts, [3]int32{at.X, at.Y, count})
	}
	for _, at := range s.Awake {
		if middle := (space.Vec{X: (float64(at.X) + 0.5) * sectorSize, Y: (float64(at.Y) + 0.5) * sectorSize}); squares.holds(middle) {
			awake[sector.Of(middle, c.Square)] = true
		}
	}
	for at := range awake {
		c.Awake = append(c.Awake, [2]int32{at.X, at.Y})
	}
}

func boundsOf(s *inspect.Survey) (bounds *box) {
	for slot := range s.Placed.All() {
		switch at := s.Positions[slot]; {
		case !(box{-farthest, -farthest, farthest, farthest}).holds(at):
		case bounds == nil:
			bounds = &box{at.X, at.Y, at.X, at.Y}
		default:
			*bounds = box{min(bounds[0], at.X), min(bounds[1], at.Y), max(bounds[2], at.X), max(bounds[3], at.Y)}
		}
	}
	return bounds
}

// scatter spreads ids evenly from 0 to 1, by the golden ratio.
func scatter(id ecs.ID) float64 { return float64(uint64(id)*0x9e3779b97f4a7c15>>11) / (1 << 53) }

func round(x float64) float64 { return math.Round(x*100) / 100 }
