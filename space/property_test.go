package space

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"
)

// scene draws random geometry, unfused so that it is the same on every processor.
// Half the scenes keep to a coarse lattice, where exact ties and touches are common.
type scene struct {
	*rand.Rand
	lattice bool
	origin  Vec
}

func newScene(seed uint64) scene {
	s := scene{Rand: rand.New(rand.NewPCG(seed, 0)), lattice: seed%2 == 0}
	if seed%5 == 0 {
		s.origin = Vec{-3e7, 5e6}
	}
	return s
}

func (s scene) number(most int) float64 {
	if s.lattice {
		return float64(4 + 4*s.IntN(most/4))
	}
	return float64(1+s.IntN(most*997)) / 997
}

func (s scene) offset(most int) Vec {
	return Vec{s.number(2 * most), s.number(2 * most)}.Sub(Vec{float64(most), float64(most)})
}

func (s scene) point() Vec { return s.origin.Add(s.offset(200)) }

func (s scene) body() Body {
	if s.IntN(2) == 0 {
		return Body{Centre: s.point(), Radius: s.number(12)}
	}
	return Body{Centre: s.point(), Half: Vec{s.number(12), s.number(12)}}
}

func (s scene) walls(n int) *Map {
	var walls []Wall
	for len(walls) < n {
		p := s.point()
		q := func() Vec { return p.Add(s.offset(60)) }
		w := []Wall{
			Rect(p.X, p.Y, s.number(40), s.number(40)), Circle(p, s.number(20)), Capsule(p, q(), s.number(8)),
			Polyline(p, q(), q()), Polygon(p, q(), q(), q(), q()),
		}[s.IntN(5)]
		if w.check() == nil {
			walls = append(walls, w)
		}
	}
	m, err := NewMap(walls...)
	if err != nil {
		panic(err)
	}
	return m
}

// clearance is the distance from a body to the nearest wall, worked out without gap, sweep or the grid.
// It is zero or less for any overlap.
func clearance(m *Map, b Body) float64 {
	least := math.Inf(1)
	for _, p := range m.grid.pieces {
		if p.kind == interior {
			if p.ring.contains(b.Centre) {
				return -1
			}
			continue
		}
		half := b.Half.Add(p.half)
		distance := func(t float64) float64 {
			d := p.a.Sub(b.Centre).Add(p.b.Sub(p.a).Scale(t)).abs().Sub(half)
			return Vec{max(d.X, 0), max(d.Y, 0)}.Len() + min(max(d.X, d.Y), 0)
		}
		lo, hi := 0.0, 1.0
		for i := 0; i < 45 && p.a != p.b && distance(0) < 250; i++ {
			if third := (hi - lo) / 3; distance(lo+third) < distance(hi-third) {
				hi -= third
			} else {
				lo += third
			}
		}
		least = min(least, distance(lo)-b.Radius-p.radius)
	}
	return least
}

func TestABodyNeverEntersAWallNorStopsShortOfOne(t *testing.T) {
	for seed := range uint64(150) {
		s := newScene(seed)
		m, body := s.walls(25), s.body()
		for clearance(m, body) < 0 {
			body = s.body()
		}
		for range 10 {
			step := s.offset(8 << s.IntN(5))
			for range 4 {
				end, hit, blocked := m.Slide(body, body.Centre.Add(step))
				straight := end
				if blocked {
					straight = hit.Point
					if c := clearance(m, Body{hit.Point, body.Half, body.Radius}); c > 0.001 {
						t.Fatalf("seed %d: %+v was stopped %g from any wall", seed, body, c)
					}
				}
				for _, p := range []Vec{end, straight, body.Centre.Add(straight.Sub(body.Centre).Scale(s.Float64()))} {
					if c := clearance(m, Body{p, body.Half, body.Radius}); c < -2*slop {
						t.Fatalf("seed %d: %+v going by %v was %g deep at %v", seed, body, step, -c, p)
					}
				}
				if moved := end.Sub(body.Centre); moved.Len() > step.Len()+slop || moved.Dot(step) < -slop {
					t.Fatalf("seed %d: a step of %v moved %+v by %v", seed, step, body, moved)
				}
				body.Centre = end
			}
		}
	}
}

func TestNothingEscapesASpikyPenOfLines(t *testing.T) {
	for seed := range uint64(200) {
		s := newScene(seed)
		var pen ring
		for i := range 13 {
			pen = append(pen, s.origin.Add(Heading(float64(i)*2*math.Pi/13).Scale(30+s.number(400))))
		}
		m, err := NewMap(Polyline(append(pen, pen[0])...))
		if err != nil {
			t.Fatal(err)
		}
		body := s.body()
		body.Centre = s.origin
		if seed%3 == 0 {
			body = Body{Centre: s.origin}
		}
		for range 200 {
			// Aim straight at a joint, the likeliest place for a leak.
			to := body.Centre.Add(pen[s.IntN(13)].Sub(body.Centre).Scale(float64(int(2) << s.IntN(20))))
			if _, ok := m.Ray(body.Centre, to); !ok {
				t.Fatalf("seed %d: a ray from %v to %v got out", seed, body.Centre, to)
			}
			body.Centre, _, _ = m.Slide(body, to)
			if !pen.contains(body.Centre) {
				t.Fatalf("seed %d: %+v got out", seed, body)
			}
		}
	}
}

func TestTheGridAgreesWithAScan(t *testing.T) {
	for seed := range uint64(100) {
		s := newScene(seed)
		m := s.walls(1 + s.IntN(60))
		for i := range 200 {
			body, hitGap := s.body(), sink
			if i%2 == 0 {
				body, hitGap = Body{Centre: body.Centre}, graze
			}
			indexed := newSweep(body, s.offset(8<<s.IntN(12)), hitGap)
			scanned, inside := indexed, false
			for id := range m.grid.pieces {
				scanned.try(&m.grid.pieces[id], id)
				inside = inside || m.grid.pieces[id].contains(body.Centre)
			}
			want, _ := scanned.run(nil, nil)
			if got, _ := indexed.run(m, nil); got != want || m.Contains(body.Centre) != inside {
				t.Fatalf("seed %d, %+v: the grid gives %+v and a scan %+v", seed, body, got, want)
			}
		}
	}
}

// A change to this sum breaks recordings and every port of the package, and a processor that gives another one
// cannot share a world with the rest.
func TestResultsKeepTheirBits(t *testing.T) {
	sum := fnv.New64a()
	for seed := range uint64(20) {
		s := newScene(seed)
		m := s.walls(25)
		for range 100 {
			body, to := s.body(), s.point()
			end, hit, _ := m.Slide(body, to)
			ray, _ := m.Ray(body.Centre, to)
			sum.Write(fmt.Append(nil, end, hit, ray, Heading(to.X), Atan2(to.Y, to.X)))
		}
	}
	if got, want := sum.Sum64(), uint64(0xe3128aa15d28d63a); got != want {
		t.Errorf("the sum is %#x, want %#x", got, want)
	}
}
