package space_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/space"
)

func build(t testing.TB, walls ...space.Wall) *space.Map {
	t.Helper()
	m, err := space.NewMap(walls...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// cup is 90 by 90, with a hollow from x = 30 to 60 that opens at y = 0.
func cup() []space.Vec {
	return []space.Vec{v(0, 0), v(30, 0), v(30, 60), v(60, 60), v(60, 0), v(90, 0), v(90, 90), v(0, 90)}
}

func TestBadWallsAreRefusedWithTheReason(t *testing.T) {
	for want, wall := range map[string]space.Wall{
		"no shape":                {},
		"rectangle is 0 by 5":     space.Rect(0, 0, 0, 5),
		"coordinates (NaN, 0)":    space.Rect(nan, 0, 5, 5),
		"coordinates (1e+10, 0)":  space.Polyline(v(0, 0), v(1e10, 0)),
		"coordinates (0, +Inf)":   space.Polygon(v(0, 0), v(1, 0), v(0, inf)),
		"circle has radius -1":    space.Circle(v(0, 0), -1),
		"capsule has radius NaN":  space.Capsule(v(0, 0), v(1, 1), nan),
		"2 different points":      space.Polyline(v(1, 1), v(1, 1)),
		"has 0 different corners": space.Polygon(),
		"has 2 different corners": space.Polygon(v(0, 0), v(1, 1), v(0, 0)),
		"no area":                 space.Polygon(v(0, 0), v(1, 1), v(2, 2)),
		"crosses itself":          space.Polygon(v(0, 0), v(9, 9), v(9, 0), v(0, 5)),
	} {
		_, err := space.NewMap(space.Rect(0, 0, 1, 1), wall)
		if err == nil || !strings.HasPrefix(err.Error(), "wall 1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about wall 1 with %q", err, want)
		}
	}
}

func TestAMapKnowsWhatIsInsideItsWalls(t *testing.T) {
	m := build(t, space.Polygon(cup()...), space.Rect(100, 0, 10, 10), space.Circle(v(200, 0), 10),
		space.Capsule(v(300, 0), v(340, 40), 5), space.Polyline(v(400, 0), v(450, 0), v(450, 50), v(400, 0)))
	for p, want := range map[space.Vec]bool{
		v(15, 30): true, v(45, 30): false, v(45, 60): true, v(15, 60): true, v(-1, 60): false,
		v(110, 10): true, v(111, 10): false,
		v(207, 7): true, v(208, 8): false,
		v(322, 18): true, v(330, 10): false,
		v(420, 0): false, v(440, 10): false,
		v(nan, 0): false, v(inf, -inf): false,
	} {
		if got := m.Contains(p); got != want {
			t.Errorf("Contains(%v) = %v", p, got)
		}
	}
}

func TestAMapKeepsNoSliceOfItsCaller(t *testing.T) {
	corners := cup()
	m := build(t, space.Polygon(corners...))
	clear(corners)
	if !m.Contains(v(15, 30)) {
		t.Error("the wall changed with the slice")
	}
}

func TestNilAndEmptyMapsHaveNoWalls(t *testing.T) {
	for _, m := range []*space.Map{nil, {}, build(t)} {
		end, _, blocked := m.Slide(space.Body{Radius: 5}, v(0.1, 0.7))
		if _, hit := m.Ray(v(0, 0), v(9, 9)); hit || blocked || end != v(0.1, 0.7) || m.Contains(v(0, 0)) {
			t.Errorf("something is in the way on %v", m)
		}
	}
}

func TestARayStopsAtTheFirstThingItTouches(t *testing.T) {
	m := build(t, space.Rect(100, -32, 32, 32), space.Rect(100, 0, 32, 32), space.Polyline(v(-50, -9), v(-50, 0), v(-50, 9)),
		space.Circle(v(0, 100), 10), space.Polygon(v(-9, -90), v(9, -90), v(0, -50)))
	crate := space.Body{Centre: v(50, 20), Half: v(5, 5)}
	for name, c := range map[string]struct {
		from, to space.Vec
		want     space.Hit
	}{
		"a seam":            {v(0, 0), v(1e308, 0), space.Hit{Point: v(100, 0), Normal: v(-1, 0), Distance: 100, Other: -1}},
		"a seam, slanting":  {v(70, -40), v(130, 40), space.Hit{Point: v(100, 0), Normal: v(-1, 0), Distance: 50, Other: -1}},
		"a joint":           {v(0, 0), v(-99, 0), space.Hit{Point: v(-50, 0), Normal: v(1, 0), Distance: 50, Other: -1}},
		"a circle":          {v(6, 0), v(6, 200), space.Hit{Point: v(6, 92), Normal: v(0.6, -0.8), Distance: 92, Other: -1}},
		"a tip":             {v(0, 0), v(0, -200), space.Hit{Point: v(0, -50), Normal: v(0, 1), Distance: 50, Other: -1}},
		"a body":            {v(0, 20), v(200, 20), space.Hit{Point: v(45, 20), Normal: v(-1, 0), Distance: 45}},
		"out of a tile":     {v(101, 9), v(0, 9), space.Hit{Point: v(101, 9), Normal: v(-1, 0), Other: -1}},
		"out of a polygon":  {v(0, -89), v(0, -200), space.Hit{Point: v(0, -89), Normal: v(0, -1), Other: -1}},
		"in from a surface": {v(0, -90), v(0, 0), space.Hit{Point: v(0, -90), Normal: v(0, -1), Other: -1}},
	} {
		got, ok := m.Ray(c.from, c.to, crate)
		if !ok || !near(got.Point, c.want.Point) || !near(got.Normal, c.want.Normal) ||
			!near(v(got.Distance, 0), v(c.want.Distance, 0)) || got.Other != c.want.Other {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, ok, c.want)
		}
	}
	for _, c := range [][2]space.Vec{{v(0, 0), v(99, 0)}, {v(100, 9), v(0, 9)}, {v(0, -90), v(0, -200)}, {v(0, 0), v(0, 0)}} {
		if got, ok := m.Ray(c[0], c[1], crate); ok {
			t.Errorf("the ray %v hit %+v", c, got)
		}
	}
}

func TestBodiesMeetOnTheWayAndNotOnlyAtItsEnds(t *testing.T) {
	bullet, target := space.Body{Radius: 1}, space.Body{Centre: v(50, 0), Half: v(9, 9)}
	if fraction, ok := bullet.Meets(v(100, 0), target); !ok || fraction != 0.4 {
		t.Errorf("got %v, %v; want 0.4", fraction, ok)
	}
	if _, ok := bullet.Meets(v(100, 30), target); ok || bullet.Touches(target) {
		t.Error("a miss counted")
	}
	bullet.Centre = v(40, 0)
	if fraction, ok := bullet.Meets(v(0, 0), target); !ok || fraction != 0 {
		t.Errorf("leaving a touch: got %v, %v; want 0", fraction, ok)
	}
}

func TestNoNumberBreaksAQuery(t *testing.T) {
	m := build(t, space.Polygon(cup()...), space.Circle(v(-1e9, 1e9), 3), space.Capsule(v(1e9, -1e9), v(1e9, 1e9), 1))
	odd := []float64{0, 45, 1e-320, -1e-170, 1e18, -1e308, 1e308, inf, -inf, nan}
	for _, a := range odd {
		for _, b := range odd {
			for _, c := range odd {
				body := space.Body{Centre: v(-20, 0), Half: v(c, a), Radius: b}
				if end, _, _ := m.Slide(body, v(a, b), space.Body{Centre: v(c, b), Radius: a}); !(end.Len() < 5e9) {
					t.Fatalf("%+v ended at %v on its way to (%v, %v)", body, end, a, b)
				}
				body.Centre = v(a, c)
				m.Slide(body, v(b, c))
				m.Ray(v(a, b), v(c, a), body)
				if fraction, _ := body.Meets(v(b, a), space.Body{Radius: c}); !(fraction >= 0 && fraction <= 1) {
					t.Fatalf("%+v met something at %v of its way", body, fraction)
				}
			}
		}
	}
}
