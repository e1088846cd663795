package space_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/space"
)

// rooms returns a square of tiles of 32, divided into rooms of 4 by 4: 36% of the tiles are walls.
func rooms(side int) (walls []space.Wall) {
	for y := range side {
		for x := range side {
			if x%5 == 0 || y%5 == 0 {
				walls = append(walls, space.Rect(float64(32*x), float64(32*y), 32, 32))
			}
		}
	}
	return walls
}

func TestQueriesDoNotAllocate(t *testing.T) {
	m := build(t, append(rooms(20), space.Polygon(cup()...))...)
	body, door := space.Body{Centre: v(100, 100), Radius: 8}, space.Body{Centre: v(120, 120), Half: v(4, 4)}
	if n := testing.AllocsPerRun(10, func() {
		m.Slide(body, v(300, 200), door)
		m.Ray(body.Centre, v(0, 0), door)
		m.Contains(v(45, 70))
		body.Meets(v(200, 200), door)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkSlide(b *testing.B) {
	for _, side := range []int{20, 1000} {
		b.Run(fmt.Sprintf("%dx%d", side, side), func(b *testing.B) {
			m := build(b, rooms(side)...)
			body := space.Body{Centre: v(96, 96).Add(v(16, 16).Scale(float64(side))), Radius: 8}
			steps := []space.Vec{v(6, 2), v(-2, 6), v(-6, -2), v(2, -6)}
			for i := 0; b.Loop(); i++ {
				body.Centre, _, _ = m.Slide(body, body.Centre.Add(steps[i/20%4]))
			}
		})
	}
}

func BenchmarkNewMap1000x1000(b *testing.B) {
	walls := rooms(1000)
	b.ReportAllocs()
	for b.Loop() {
		build(b, walls...)
	}
}
