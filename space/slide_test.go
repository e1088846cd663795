package space_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/space"
)

// eachBody runs a test with a disc and a box, both 16 across.
func eachBody(t *testing.T, test func(*testing.T, space.Body)) {
	t.Run("round", func(t *testing.T) { test(t, space.Body{Radius: 8}) })
	t.Run("box", func(t *testing.T) { test(t, space.Body{Half: v(8, 8)}) })
}

func walk(m *space.Map, body space.Body, from, step space.Vec, steps int, others ...space.Body) space.Vec {
	body.Centre = from
	for range steps {
		body.Centre, _, _ = m.Slide(body, body.Centre.Add(step), others...)
	}
	return body.Centre
}

func expect(t *testing.T, what string, got, want space.Vec) {
	t.Helper()
	if !near(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// row returns 40 tiles of 32 from x = -640, last first, as rectangles or as polygons.
func row(y float64, polygons bool) (walls []space.Wall) {
	for x := 608.0; x >= -640; x -= 32 {
		if polygons {
			walls = append(walls, space.Polygon(v(x, y), v(x+32, y), v(x+32, y+32), v(x, y+32)))
		} else {
			walls = append(walls, space.Rect(x, y, 32, 32))
		}
	}
	return walls
}

func TestABodyStopsExactlyAtAWallOfAnyThinnessAtAnySpeed(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		m := build(t, space.Polyline(v(100, -50), v(100, 50)))
		for _, speed := range []float64{93, 1e4, 1e308} {
			end, hit, blocked := m.Slide(body, v(speed, 0))
			if want := (space.Hit{Point: v(92, 0), Normal: v(-1, 0), Distance: 92, Other: -1}); !blocked || hit != want || end != want.Point {
				t.Errorf("at %g: ended at %v with %+v", speed, end, hit)
			}
		}
	})
}

func TestAPointCannotCreepThroughALine(t *testing.T) {
	m := build(t, space.Polyline(v(0, -50), v(0, 50)))
	if end := walk(m, space.Body{}, v(-0.001, 0), v(1e-6, 0), 5000); end.X >= 0 {
		t.Errorf("ended at %v", end)
	}
}

func TestSeamsBetweenTilesSnagNobody(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		for _, polygons := range []bool{false, true} {
			m := build(t, row(0, polygons)...)
			for _, step := range []space.Vec{v(4, 0), v(4, 4), v(-4, 4), v(4, 5), v(1, 8), v(8, 1), v(-20.0/3, 0.1)} {
				body.Centre = v(0, -8)
				for range 80 {
					end, hit, blocked := m.Slide(body, body.Centre.Add(step))
					if !near(end, v(body.Centre.X+step.X, -8)) || blocked && !near(hit.Normal, v(0, -1)) {
						t.Fatalf("a step of %v from %v ended at %v with %+v", step, body.Centre, end, hit)
					}
					body.Centre = end
				}
			}
		}
	})
}

func TestSeamsOnASlopeSnagNobody(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		var walls []space.Wall
		for i := range 100 {
			a := v(28, 21).Scale(float64(i - 5))
			walls = append(walls, space.Polygon(a, a.Add(v(28, 21)), a.Add(v(0, 21))))
		}
		m := build(t, walls...)
		start := walk(m, body, v(0, -30), v(-3, 4), 20)
		expect(t, "travel", walk(m, body, start, v(0, 5), 500).Sub(start), v(1200, 900))
	})
}

func TestABodyFitsACorridorOfItsOwnWidth(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		m := build(t, append(row(8, false), row(-40, true)...)...)
		expect(t, "end", walk(m, body, v(-700, 0), v(7, 0), 100), v(0, 0))
		expect(t, "end, pushing sideways", walk(m, body, v(0, 0), v(4, -4), 100), v(400, 0))
	})
}

func TestABodyComesToRestInASharpCorner(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		m := build(t, space.Polyline(v(0, -20), v(1000, 0)), space.Polyline(v(0, 20), v(1000, 0)))
		for _, step := range []space.Vec{v(7, 0), v(7, 3), v(1e6, -1e5)} {
			rest := walk(m, body, v(0, 0), step, 200)
			if rest.X < 590 || rest.X > 600 {
				t.Errorf("by steps of %v it got to %v", step, rest)
			}
			expect(t, "after more pushing", walk(m, body, rest, step, 2000), rest)
			expect(t, "after backing out", walk(m, body, rest, v(-5, 0), 1), rest.Sub(v(5, 0)))
		}
	})
}

func TestAConcavePolygonIsTheSameInEitherWinding(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		corners := cup()
		for range 2 {
			expect(t, "end", walk(build(t, space.Polygon(corners...)), body, v(45, -20), v(1, 9), 30), v(52, 52))
			slices.Reverse(corners)
		}
	})
}

func TestABodyCaughtInAWallGetsOutButNoDeeper(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		for name, c := range map[string]struct {
			m     *space.Map
			doors []space.Body
		}{
			"door":      {nil, []space.Body{{Centre: v(20, 0), Half: v(20, 99)}}},
			"rectangle": {build(t, space.Rect(0, -99, 40, 198)), nil},
			"capsule":   {build(t, space.Capsule(v(20, -99), v(20, 99), 20)), nil},
			"polygon":   {build(t, space.Polygon(v(0, -99), v(40, -99), v(40, 99), v(0, 99))), nil},
		} {
			for _, x := range []float64{-3, 0, 3, 15} {
				expect(t, name+", in", walk(c.m, body, v(x, 0), v(50, 0), 9, c.doors...), v(x, 0))
				expect(t, name+", along", walk(c.m, body, v(x, 0), v(5, 5), 9, c.doors...), v(x, 45))
				expect(t, name+", out", walk(c.m, body, v(x, 0), v(-5, 0), 9, c.doors...), v(x-45, 0))
			}
		}
	})
}

func TestLeavingOneArmOfAPolygonIsNoPassThroughTheOther(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		expect(t, "end", walk(build(t, space.Polygon(cup()...)), body, v(25, 30), v(500, 0), 1), v(52, 30))
	})
}

func TestBothLobesOfAFigureOfEightAreSolid(t *testing.T) {
	eachBody(t, func(t *testing.T, body space.Body) {
		m := build(t, space.Polygon(v(-90, -90), v(0, 0), v(30, 30), v(30, -30), v(0, 0), v(-90, 90)))
		expect(t, "large lobe", walk(m, body, v(-200, 0), v(9, 0), 30), v(-98, 0))
		expect(t, "small lobe", walk(m, body, v(200, 0), v(-9, 0), 30), v(38, 0))
	})
}
