package motion_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func somewhere(r *rand.Rand, reach float64) space.Vec {
	return v(2*r.Float64()-1, 2*r.Float64()-1).Scale(reach)
}

// meddle makes a few random changes of every kind that contacts depend on.
func meddle(w *sim.World, r *rand.Rand, doors bool) {
	body := func() motion.Body {
		size := float64(int(4) << r.IntN(1+r.IntN(9)))
		return []motion.Body{motion.Round(size), motion.Box(size, 30)}[r.IntN(2)]
	}
	for range 6 {
		e := w.Spawn(sim.Position(somewhere(r, 600)), body())
		if all := slices.Sorted(sim.Join(sim.Col[sim.Position](w))); r.IntN(2) == 0 {
			w.Destroy(e)
			e = all[r.IntN(len(all))]
		}
		if !w.Alive(e) {
			continue
		}
		switch r.IntN(12) {
		case 0, 1, 2:
			w.Add(e, motion.Sensor{})
		case 3, 4:
			w.Add(e, motion.Velocity(somewhere(r, float64(int(100)<<r.IntN(8)))))
		case 5:
			w.Add(e, motion.Velocity{}, body())
		case 6:
			w.Teleport(e, somewhere(r, 600))
		case 7:
			sim.Col[motion.Sensor](w).Remove(e)
		case 8:
			sim.Col[motion.Body](w).Remove(e)
		case 9:
			w.Destroy(e)
		case 10:
			motion.Overlapping(w, somewhere(r, 600), 50)
		case 11:
			w.Add(e, motion.Wall{Off: !doors})
		}
	}
}

func shapes(w *sim.World) map[sim.Entity]space.Body {
	all, bodies := map[sim.Entity]space.Body{}, sim.Col[motion.Body](w)
	for e := range sim.Join(bodies) {
		b := bodies.Get(e)
		all[e] = space.Body{Centre: where(w, e), Half: v(b.Width/2, b.Height/2), Radius: b.Radius}
	}
	return all
}

func TestContactsAndRangesAgreeWithAScan(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		g, w := start(t)
		var touched map[motion.Contact]bool
		for tick := range 40 {
			meddle(w, r, false)
			before := shapes(w)
			g.Step(1)
			after, touching, want := shapes(w), map[motion.Contact]bool{}, map[motion.Contact]int{}
			circle := space.Body{Centre: somewhere(r, 600), Radius: 200 * r.Float64()}
			var inRange []sim.Entity
			for a, shape := range after {
				if circle.Touches(shape) {
					inRange = append(inRange, a)
				}
				var listed []sim.Entity
				for b := range after {
					if a == b || !sim.Col[motion.Sensor](w).Has(a) {
						continue
					}
					pair := motion.Contact{Sensor: a, Body: b}
					touching[pair] = shape.Touches(after[b])
					if touching[pair] {
						listed = append(listed, b)
					}
					if _, met := before[a].Meets(shape.Centre.Sub(after[b].Centre).Add(before[b].Centre), before[b]); met && !touched[pair] {
						want[pair] = 1
					}
				}
				slices.Sort(listed)
				if !slices.Equal(motion.Touching(w, a).Slice(), listed) {
					t.Fatalf("seed %d, tick %d: %d touches %v, want %v", seed, tick, a, motion.Touching(w, a), listed)
				}
			}
			got := map[motion.Contact]int{}
			for _, contact := range orrerytest.Events[motion.Contact](g) {
				got[contact]++
			}
			slices.Sort(inRange)
			expect(t, fmt.Sprintf("seed %d, tick %d: contacts", seed, tick), got, want)
			expect(t, fmt.Sprintf("seed %d, tick %d: range", seed, tick), motion.Overlapping(w, circle.Centre, circle.Radius), inRange)
			touched = touching
		}
	}
}

func TestAWorldGoesOnTheSameWithoutItsCache(t *testing.T) {
	for seed := range uint64(20) {
		run := func(forget bool) (history []string) {
			r := rand.New(rand.NewPCG(seed, 0))
			g, w := start(t, space.Polyline(v(-700, -700), v(700, -650), v(650, 700), v(-700, 700), v(-700, -700)))
			for tick := range 60 {
				meddle(w, r, true)
				if forget && tick%3 == 0 {
					motion.Forget(w)
				}
				g.Step(1)
				history = append(history, fmt.Sprint(g.Hash(), orrerytest.Events[motion.Contact](g), orrerytest.Events[motion.WallHit](g)))
			}
			return history
		}
		expect(t, fmt.Sprint("seed ", seed), run(true), run(false))
	}
}

func TestRaysAgreeWithAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	_, w := start(t, space.Polyline(v(-900, -1500), v(1200, 300)))
	for i := range 400 {
		size := float64(int(2) << r.IntN(1+r.IntN(7)))
		body := []motion.Body{motion.Round(size), motion.Box(size, 32)}[i%2]
		// The places are on a lattice, so that some bodies are hit at the same distance.
		e := w.Spawn(at(float64(64*r.IntN(60)-1920), float64(64*r.IntN(60)-1920)), body)
		if i%3 == 0 {
			w.Add(e, motion.Wall{})
		}
	}
	all := shapes(w)
	isWall := sim.Col[motion.Wall](w).Has
	scan := func(from, to space.Vec, counts func(sim.Entity) bool) (motion.Hit, bool) {
		entities := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(e sim.Entity) bool { return !counts(e) })
		var bodies []space.Body
		for _, e := range entities {
			bodies = append(bodies, all[e])
		}
		hit, ok := w.Map().Ray(from, to, bodies...)
		found := motion.Hit{Point: hit.Point, Normal: hit.Normal, Distance: hit.Distance}
		if ok && hit.Other >= 0 {
			found.Entity = entities[hit.Other]
		}
		return found, ok
	}
	for i := range 1000 {
		from := somewhere(r, 2500)
		to := from.Add(somewhere(r, float64(int(100)<<r.IntN(12))))
		if i%4 == 0 {
			to.Y = from.Y
		}
		asked := map[sim.Entity]int{}
		got, ok := motion.Ray(w, from, to, 0, func(e sim.Entity) bool {
			asked[e]++
			return e%2 == 0
		})
		want, wantOK := scan(from, to, func(e sim.Entity) bool { return isWall(e) || e%2 == 0 })
		if got != want || ok != wantOK {
			t.Fatalf("the ray from %v to %v gives %+v, want %+v", from, to, got, want)
		}
		for e, times := range asked {
			if times > 1 {
				t.Fatalf("the target was asked about entity %d %d times", e, times)
			}
		}
		if _, blocked := scan(from, to, isWall); motion.LineOfSight(w, from, to) == blocked {
			t.Fatalf("sight from %v to %v is wrong", from, to)
		}
	}
}
