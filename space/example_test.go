package space_test

import (
	"fmt"
	"math"

	"github.com/orrery/orrery/space"
)

func ExampleNewMap() {
	walls, err := space.NewMap(
		space.Rect(100, 0, 32, 320),
		space.Circle(space.Vec{X: 40, Y: 200}, 12),
		space.Polygon(space.Vec{X: 0, Y: 300}, space.Vec{X: 60, Y: 320}, space.Vec{X: 0, Y: 320}),
	)
	if err != nil {
		panic(err)
	}
	fmt.Println(walls.Contains(space.Vec{X: 110, Y: 50}))

	_, err = space.NewMap(space.Rect(0, 0, 32, 0))
	fmt.Println(err)
	// Output:
	// true
	// wall 0: rectangle is 32 by 0; give it a positive size, or use Polyline
}

func ExampleMap_Slide() {
	walls, _ := space.NewMap(space.Rect(100, 0, 32, 320))
	body := space.Body{Centre: space.Vec{X: 80, Y: 50}, Radius: 8}
	end, hit, _ := walls.Slide(body, space.Vec{X: 120, Y: 80})
	fmt.Printf("met the wall at %.0f and slid to %.0f\n", hit.Point, end)
	// Output: met the wall at {92 59} and slid to {92 80}
}

func ExampleMap_Ray() {
	walls, _ := space.NewMap(space.Rect(100, 0, 32, 320))
	hit, ok := walls.Ray(space.Vec{X: 0, Y: 50}, space.Vec{X: 500, Y: 50})
	fmt.Println(ok, hit.Point, hit.Normal, hit.Distance)
	// Output: true {100 50} {-1 0} 100
}

func ExampleHeading() {
	fmt.Printf("%.3f\n", space.Heading(math.Pi/6).Scale(200))
	// Output: {173.205 100.000}
}
