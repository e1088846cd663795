// Package paths finds the way about a small map of square tiles.
package paths

import (
	"github.com/orrery/orrery/space"
)

// steps lists the ways out of a tile, straight ones first. Step 0 stays.
var steps = [...]struct{ x, y int }{{}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// Table holds the first step of the way between any two tiles, so a query searches nothing. It takes a byte for each
// pair. It never changes, and all worlds share it.
type Table struct {
	walls         *space.Map
	columns, rows int
	tile          float64
	open          []bool
	cameBy        [][]uint8 // by goal and then by tile: the step by which a search from the goal got there
}

// New works out the ways between the tiles whose centres are not in a wall.
func New(walls *space.Map, columns, rows int, tile float64) *Table {
	t := &Table{walls, columns, rows, tile, make([]bool, columns*rows), make([][]uint8, columns*rows)}
	for i := range t.open {
		t.open[i] = !walls.Contains(t.centre(i%columns, i/columns))
	}
	for goal, open := range t.open {
		if open {
			t.cameBy[goal] = t.search(goal)
		}
	}
	return t
}

// Towards returns the direction in which a disc should go to get from one point to another. Doors count as open. If
// there is no way, it is the straight one.
func (t *Table) Towards(from, to space.Vec, radius float64) space.Vec {
	straight := to.Sub(from).Unit()
	if _, _, blocked := t.walls.Slide(space.Body{Centre: from, Radius: radius}, to); !blocked {
		return straight
	}
	x, y := t.tileAt(from)
	goalX, goalY := t.tileAt(to)
	if !t.isOpen(x, y) || !t.isOpen(goalX, goalY) {
		return straight
	}
	step := t.cameBy[goalY*t.columns+goalX][y*t.columns+x]
	if step == 0 {
		return straight
	}
	return t.centre(x-steps[step].x, y-steps[step].y).Sub(from).Unit()
}

func (t *Table) search(goal int) []uint8 {
	cameBy := make([]uint8, len(t.open))
	queue := append(make([]int, 0, len(t.open)), goal)
	for i := 0; i < len(queue); i++ {
		x, y := queue[i]%t.columns, queue[i]/t.columns
		for n, step := range steps {
			next := (y+step.y)*t.columns + x + step.x
			clear := t.isOpen(x+step.x, y+step.y) && t.isOpen(x+step.x, y) && t.isOpen(x, y+step.y) // cuts no corner
			if clear && next != goal && cameBy[next] == 0 {
				cameBy[next] = uint8(n)
				queue = append(queue, next)
			}
		}
	}
	return cameBy
}

func (t *Table) isOpen(x, y int) bool {
	return x >= 0 && y >= 0 && x < t.columns && y < t.rows && t.open[y*t.columns+x]
}

func (t *Table) tileAt(p space.Vec) (x, y int) { return int(p.X / t.tile), int(p.Y / t.tile) }

func (t *Table) centre(x, y int) space.Vec {
	return space.Vec{X: float64(x) + 0.5, Y: float64(y) + 0.5}.Scale(t.tile)
}
