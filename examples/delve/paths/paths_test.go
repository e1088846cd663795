package paths_test

import (
	"testing"

	"github.com/orrery/orrery/examples/delve/paths"
	"github.com/orrery/orrery/space"
)

func TestWayLeadsRoundAWallOrElseStraightAtIt(t *testing.T) {
	from, to := space.Vec{X: 24, Y: 8}, space.Vec{X: 56, Y: 8}
	for height, arrives := range map[float64]bool{64: true, 80: false} {
		walls, err := space.NewMap(space.Rect(32, 0, 16, height))
		if err != nil {
			t.Fatal(err)
		}
		table, at := paths.New(walls, 5, 5, 16), from
		for range 160 {
			at, _, _ = walls.Slide(space.Body{Centre: at, Radius: 5}, at.Add(table.Towards(at, to, 5)))
		}
		if at.Distance(to) < 2 != arrives {
			t.Errorf("with a wall %v long, the walk ended at %v", height, at)
		}
	}
}
