package tiled_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/tmx"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/space"
)

type points = []space.Vec

func wantWalls(t *testing.T, f files, inside, outside points) {
	t.Helper()
	walls := wallsOf(t, f)
	for i, p := range append(inside, outside...) {
		if want := i < len(inside); walls.Contains(p) != want {
			t.Errorf("%v is in a wall: %v, want %v", p, !want, want)
		}
	}
}

func TestNearestSolidWins(t *testing.T) {
	set := `<tileset firstgid="1" tilewidth="64" tileheight="64"><tileoffset x="100"/><image source="a.png"/>
		<tile id="1">` + solid + `</tile><tile id="2">` + notSolid + `</tile></tileset>`
	a, b, c, d := v(8, 8), v(24, 8), v(8, 24), v(24, 24)
	wantWalls(t, only(xmlMap(set, csvLayer("", 1, 2, 3, 0))), points{b}, points{a, c, d, v(33, 8)})
	wantWalls(t, only(xmlMap(set, `<group visible="0">`+solid+`<group>`+csvLayer("", 1, 2, 3, 0)+`</group></group>`)), points{a, b}, points{c, d})
	wantWalls(t, only(xmlMap(set, `<group offsetx="-32.5">`+solid+csvLayer(notSolid, 1, 2, 3, 0)+`</group>`)), points{v(-16.4, 8)}, points{v(-16.6, 8), b})
	wantWalls(t, only(xmlMap(set, objectLayer(solid, `<object width="9" height="9"/>`, `<object x="20" width="9" height="9">`+notSolid+`</object>`,
		`<object gid="3" y="30" width="9" height="9"/>`))), points{a}, points{b, c})
	wantWalls(t, only(xmlMap(set, objectLayer(`<object width="9" height="9"/>`, `<object gid="2" y="30" width="9" height="9"/>`))), points{c}, points{a})
}

// post is a tile of 16 by 32 with a shape of 4 by 2, from a template, at 1,2.
func post(attributes, inside, layer string) files {
	return files{
		"maps/m": xmlMap(`<tileset firstgid="1" tilewidth="16" tileheight="32" `+attributes+`>`+inside+`<image source="a.png"/>
			<tile id="0"><objectgroup><object template="s.tx" x="1" y="2"/></objectgroup></tile></tileset>`, layer),
		"maps/s.tx": `<template><object width="4" height="2"/></template>`,
	}
}

func wantBox(t *testing.T, f files, left, top, right, bottom float64) {
	t.Helper()
	x, y := (left+right)/2, (top+bottom)/2
	wantWalls(t, f, points{v(left+0.1, top+0.1), v(right-0.1, bottom-0.1)}, points{v(left-0.1, y), v(right+0.1, y), v(x, top-0.1), v(x, bottom+0.1)})
}

func TestCollisionShapesFollowTheCellsFlips(t *testing.T) {
	for flips, b := range map[uint32][4]float64{
		0: {1, 2, 5, 4}, flipH: {11, 2, 15, 4}, flipV: {1, 28, 5, 30}, flipH | flipV: {11, 28, 15, 30},
		flipD: {2, 17, 4, 21}, flipD | flipH: {28, 17, 30, 21}, flipD | flipV: {2, 27, 4, 31}, flipD | flipH | flipV: {28, 27, 30, 31},
	} {
		wantBox(t, post("", `<tileoffset x="100" y="-7"/>`, csvLayer("", 0, 0, flips|1, 0)), b[0]+100, b[1]-7, b[2]+100, b[3]-7)
	}
}

func TestCollisionShapesShrinkWithATileDrawnAtTheGridsSize(t *testing.T) {
	wantBox(t, post(`tilerendersize="grid"`, "", csvLayer("", 1, 0, 0, 0)), 1, 1, 5, 2)
	wantBox(t, post(`tilerendersize="grid" fillmode="preserve-aspect-fit"`, "", csvLayer("", 1, 0, 0, 0)), 4.5, 1, 6.5, 2)
}

func TestCollisionShapesMoveScaleAndTurnWithATileObject(t *testing.T) {
	wantBox(t, post("", `<tileoffset x="5"/>`, objectLayer(`<object gid="1" x="100" y="96" width="32" height="96"/>`)), 112, 6, 120, 12)
	wantBox(t, post("", "", objectLayer(`<object gid="2147483649" rotation="90"/>`)), 28, 11, 30, 15)
	wantBox(t, post(`objectalignment="center"`, "", objectLayer(`<object gid="1"/>`)), -7, -14, -3, -12)
}

func TestWallsOfEveryShape(t *testing.T) {
	for shape, want := range map[string][2]points{
		`width="20" height="2" rotation="45">`:               {{v(10, 11)}, {v(11, 10), v(10, 1)}},
		`width="20" height="20"><ellipse/>`:                  {{v(3, 3)}, {v(2.9, 2.9)}},
		`width="200" height="20"><ellipse/>`:                 {{v(0.1, 10), v(40, 2.1), v(160, 17.9)}, {v(40, 1.9), v(160, 18.1)}},
		`width="10" height="40"><capsule/>`:                  {{v(0.1, 5), v(9.9, 35), v(5, 39.9)}, {v(1, 1), v(9, 39)}},
		`><polygon points="0,0 9,0 9,9 5,2 0,9"/>`:           {{v(1, 6), v(8.5, 6)}, {v(5, 6)}},
		`><polyline points="0,0 9,0 9,9 0,0"/>`:              {nil, {v(7, 2)}},
		`><polygon points="0,0 4,4 9,9"/>`:                   {nil, {v(4, 4)}},
		`width="9" height="9"><point/>`:                      {nil, {v(0, 0), v(4, 4)}},
		`width="9" height="9" visible="0"><text>sign</text>`: {{v(4, 4)}, nil},
	} {
		t.Run(shape, func(t *testing.T) {
			wantWalls(t, only(xmlMap(objectLayer(`<object type="wall" `+shape+`</object>`))), want[0], want[1])
		})
	}
}

func TestLinesStopBodies(t *testing.T) {
	for _, line := range []string{`><polyline points="0,0 0,50"/>`, `height="50">`} {
		walls := wallsOf(t, only(xmlMap(objectLayer(`<object class="wall" x="20" `+line+`</object>`))))
		end, _, _ := walls.Slide(space.Body{Centre: v(0, 25), Radius: 4}, v(100, 25))
		same(t, end, v(16, 25))
	}
}

// square returns a map with one solid layer.
func square(side int, filled func(x, y int) bool) string {
	ids := make([]uint32, side*side)
	for i := range ids {
		if filled(i%side, i/side) {
			ids[i] = 1
		}
	}
	return fmt.Sprintf(`<map width="%d" height="%[1]d" tilewidth="16" tileheight="16">%s<layer>%s<data encoding="base64">%s</data></layer></map>`,
		side, sheet, solid, packed("", ids...))
}

func TestMergedWallsCoverExactlyTheSolidCells(t *testing.T) {
	for seed := range uint64(20) {
		random, filled := rand.New(rand.NewPCG(seed, 0)), map[[2]int]bool{}
		walls := wallsOf(t, only(square(40, func(x, y int) bool {
			filled[[2]int{x, y}] = random.Uint64N(19) < seed
			return filled[[2]int{x, y}]
		})))
		for at, want := range filled {
			if walls.Contains(v(float64(16*at[0]+8), float64(16*at[1]+8))) != want {
				t.Fatalf("seed %d: cell %v is solid: %v", seed, at, !want)
			}
		}
	}
}

func TestSolidCellsMergeIntoFewRectangles(t *testing.T) {
	full := square(32, func(int, int) bool { return true })
	shaped := strings.NewReplacer(solid, "", "</tileset>", `<tile id="0"><objectgroup><object width="16" height="16"/></objectgroup></tile></tileset>`)
	room := square(16, func(x, y int) bool { return x%15 == 0 || y%15 == 0 })
	for _, text := range []string{full, shaped.Replace(full), room} {
		m, err := tmx.Load(fstest.MapFS{"m": {Data: []byte(text)}}, "m")
		if err != nil {
			t.Fatal(err)
		}
		_, count, err := m.Walls()
		if err != nil {
			t.Fatal(err)
		}
		same(t, count, 4)
	}
}

func TestWallsAreTheSameOnEveryProcessor(t *testing.T) {
	orrerytest.CheckUnfused(t, ".", "../internal/assets/tmx")
}

func TestPolygonThatCrossesItselfIsAWall(t *testing.T) {
	drawn := func(corners string) files {
		return only(xmlMap(objectLayer(`<object type="wall"><polygon points="` + corners + `"/></object>`)))
	}
	wantWalls(t, drawn("0,0 10,10 10,0 0,10"), points{v(1, 5), v(9, 5)}, points{v(5, 1), v(5, 9)})
	wantWalls(t, drawn("0,0 16,0 16,16 0,16 0.2,-0.3"), points{v(8, 8), v(1, 1)}, points{v(-1, 8), v(8, -1)}) // closed by hand

	// Whatever the editor fills of a scribble, by the even-odd rule, is in the wall.
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		scribble, corners := make(points, 4+r.IntN(12)), ""
		for i := range scribble {
			scribble[i] = v(100*r.Float64(), 100*r.Float64())
			corners += fmt.Sprintf("%g,%g ", scribble[i].X, scribble[i].Y)
		}
		var filled points
		for range 50 {
			p, odd, a := v(100*r.Float64(), 100*r.Float64()), false, scribble[len(scribble)-1]
			for _, b := range scribble {
				odd = odd != ((a.Y > p.Y) != (b.Y > p.Y) && p.X < a.X+(p.Y-a.Y)/(b.Y-a.Y)*(b.X-a.X))
				a = b
			}
			if odd {
				filled = append(filled, p)
			}
		}
		wantWalls(t, drawn(corners), filled, nil)
	}
}
