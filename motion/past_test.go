package motion_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func ago(w *sim.World, ticks float64) motion.Past {
	return motion.Ago(w, time.Duration(ticks*float64(time.Second)/30))
}

// xAgo returns -1 for what the past does not have.
func xAgo(w *sim.World, e sim.Entity, ticks ...float64) (xs []float64) {
	for _, n := range ticks {
		at, ok := ago(w, n).Position(e)
		if !ok {
			at.X = -1
		}
		xs = append(xs, at.X)
	}
	return xs
}

func TestPastIsInterpolatedAndCapped(t *testing.T) {
	g, w := start(t)
	runner := w.Spawn(at(0, 0), motion.Round(4), perTick(10, 0))
	g.Step(30)
	expect(t, "x", xAgo(w, runner, -5, 0, 0.5, 1, 2.25, 12, 13, 1e9), []float64{300, 300, 295, 290, 277.5, 180, 180, 180})

	hit, _ := ago(w, 2.25).Ray(v(277.5, -100), v(277.5, 100), 0, nil)
	expect(t, "the hit", hit, motion.Hit{Entity: runner, Point: v(277.5, -4), Normal: v(0, -1), Distance: 96})
	_, ok := ago(w, 2.25).Ray(v(300, -100), v(300, 100), 0, nil)
	expect(t, "a hit where it is now", ok, false)
}

func TestPastNeverGlidesAcrossATeleport(t *testing.T) {
	g, w := start(t)
	e := w.Spawn(at(0, 0), motion.Round(4))
	g.Step(5)
	w.Teleport(e, v(1e11, 0))
	g.Step(1)
	expect(t, "x", xAgo(w, e, 0.5, 63.0/64, 1), []float64{1e11, 1e11, 0})
	w.Teleport(e, v(-1e11, 0))
	g.Step(1)
	expect(t, "where it was", ago(w, 2).Overlapping(v(0, 0), 1), []sim.Entity{e})
}

func TestPastHasNeitherTheUnbornNorTheDead(t *testing.T) {
	g, w := start(t)
	doomed, ghost, kept := w.Spawn(at(0, 0), motion.Round(4)), w.Spawn(at(0, 0), motion.Round(4)), w.Spawn(at(0, 0), motion.Round(4))
	g.Step(5)
	w.Destroy(doomed)
	sim.Col[motion.Body](w).Remove(ghost)
	expect(t, "before the tick ends", ago(w, 2).Overlapping(v(0, 0), 1), []sim.Entity{kept})
	g.Step(1)
	heir := w.Spawn(at(0, 0), motion.Round(4)) // in the slot of the doomed
	expect(t, "not yet shown", xAgo(w, heir, 0, 2), []float64{0, -1})
	g.Step(2)
	expect(t, "the newcomer", xAgo(w, heir, 1, 2, 5), []float64{0, -1, -1})
	expect(t, "later", ago(w, 5).Overlapping(v(0, 0), 1), []sim.Entity{kept})
}

func TestDoorStopsARayOfTheTimeWhenItWasShut(t *testing.T) {
	g, w := start(t, space.Rect(200, -5, 10, 10))
	door := w.Spawn(at(50, 0), motion.Box(4, 40), motion.Wall{})
	g.Step(5)
	w.Add(door, motion.Wall{Off: true})
	g.Step(3)
	for ticks, want := range map[float64]float64{2: 200, 3: 48} {
		hit, _ := ago(w, ticks).Ray(v(0, 0), v(300, 0), 0, nil)
		expect(t, "the distance", hit.Distance, want)
	}
}

func TestPastBeginsAnewAfterARestart(t *testing.T) {
	rules := newGame(nil)
	rules.Worlds[0].Persistent = true
	g := orrerytest.StartWith(t, rules, orrerytest.Options{KeepAwake: true})
	e := g.World().Spawn(at(0, 0), motion.Round(4), perTick(10, 0))
	g.Step(20)
	expect(t, "restarting", g.Restart(rules, 0), nil)
	w := g.World()
	g.Step(1)
	first := xAgo(w, e, 12)[0]
	g.Step(3)
	expect(t, "x", xAgo(w, e, 1, 12), []float64{where(w, e).X - 10, first})
	expect(t, "it was there", first >= 200, true)
}

// The plain twin copies every body at the end of every tick. Queries come from a system, as a projectile's do.
func TestPastAgreesWithACopyOfEveryTick(t *testing.T) {
	type copied struct {
		space.Body
		life, teleports int
	}
	r, found := rand.New(rand.NewPCG(1, 2)), 0
	var all []sim.Entity
	lives, teleports, copies := map[sim.Entity]int{}, map[sim.Entity]int{}, map[uint64]map[sim.Entity]copied{}
	stir := func(w *sim.World) {
		all = append(all, w.Spawn(sim.Position(scatter(r, 300)), motion.Round(8)))
		for range 4 {
			switch e := all[r.IntN(len(all))]; r.IntN(7) {
			case 0:
				if len(all) > 80 {
					w.Destroy(e)
					all = slices.DeleteFunc(all, func(other sim.Entity) bool { return other == e })
				}
			case 1:
				w.Teleport(e, scatter(r, 300))
				teleports[e]++
			case 2:
				w.Add(e, motion.Box(float64(r.IntN(200)), float64(r.IntN(200))))
			case 3:
				sim.Col[motion.Body](w).Remove(e)
			case 4:
				w.Add(e, motion.Velocity(scatter(r, 900)))
			default:
				w.Add(e, motion.Velocity{}, sim.Position(scatter(r, 300)))
			}
		}
	}
	compare := func(w *sim.World) {
		now := map[sim.Entity]copied{}
		for _, e := range all {
			if b := sim.Col[motion.Body](w).Get(e); sim.Col[motion.Body](w).Has(e) {
				now[e] = copied{space.Body{Centre: where(w, e), Half: v(b.Width/2, b.Height/2), Radius: b.Radius}, lives[e], teleports[e]}
			} else {
				lives[e]++
			}
		}
		copies[w.Tick()] = now
		for i := 0; i < 20 && w.Tick() > 20 && w.Tick()%50 < 30; i++ {
			back, circle, want := 64+r.Uint64N(11*64+1), space.Body{Centre: scatter(r, 300), Radius: 30}, []sim.Entity(nil)
			moment := w.Tick()*64 - back
			for _, e := range all {
				then, was := copies[(moment+63)/64][e]
				if old, ok := copies[moment/64][e]; ok && old.teleports == then.teleports {
					then.Centre = old.Centre.Add(then.Centre.Sub(old.Centre).Scale(float64(moment%64) / 64))
				}
				if _, is := now[e]; is && was && then.life == lives[e] && circle.Touches(then.Body) {
					want = append(want, e)
				}
			}
			found += len(want)
			expect(t, "the bodies", ago(w, float64(back)/64).Overlapping(circle.Centre, circle.Radius), want)
		}
	}
	rules := newGame(nil)
	rules.Worlds[0].Systems = []sim.System{stir, motion.Move, compare}
	orrerytest.StartWith(t, rules, orrerytest.Options{KeepAwake: true}).Step(600)
	expect(t, "enough were found", found > 5000, true)
}

func TestRestingBodiesAndWhatHasNoBodyLeaveNoPast(t *testing.T) {
	g, w := start(t)
	for i := range 200 {
		w.Spawn(at(float64(i), 0), perTick(1, 0))
		w.Spawn(at(float64(i), 0), motion.Round(4))
	}
	w.Spawn(at(0, 0), motion.Round(4), perTick(1, 0))
	g.Step(50)
	ago(w, 3).Overlapping(v(0, 0), 1)
	poses, stale := motion.PastWork(w)
	expect(t, "the old poses kept, and the bodies filed again in each tick", []int{poses, stale}, []int{13, 1})
}

// A client restarts its prediction from a position that is up to 2^-19 off, which may be inside the wall.
func TestBodyThatIsSlightlyOffDoesNotSnagOnSeams(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, side := range []float64{32, 23.3} {
		var tiles []space.Wall
		for i := range 100 {
			tiles = append(tiles, space.Rect(float64(i)*side, 100.1, side, side))
		}
		g, w := start(t, tiles...)
		for _, body := range []motion.Body{motion.Round(8), motion.Box(20, 14), {Radius: 2.7, Width: 9, Height: 9}} {
			for _, steering := range []motion.Steering{{X: 1, Y: 1}, {X: 1, Y: 0.01}, {X: 1}, {X: 0.1, Y: 1}} {
				spawn := func(p space.Vec) sim.Entity { return w.Spawn(sim.Position(p), body, steering, motion.Speed{Max: 200}) }
				server := spawn(v(40, 100.1-body.Radius-body.Height/2))
				for range 25 {
					off := v(float64(r.IntN(3)-1), float64(r.IntN(3)-1)).Scale(0x1p-19)
					client := spawn(where(w, server).Add(off))
					g.Step(10)
					if gap := where(w, client).Sub(where(w, server)).Len(); gap > 1e-4 {
						t.Fatalf("%v steering %v and off by %v ends %v away", body, steering, off, gap)
					}
					w.Destroy(client)
				}
				expect(t, "it slid", where(w, server).X > 200, true)
				w.Destroy(server)
			}
		}
	}
}

func BenchmarkTickOf1000MovingBodies(b *testing.B) {
	for _, c := range []struct {
		name string
		most time.Duration
		rays int
	}{{"no past", -1, 0}, {"past", 0, 0}, {"past and 100 rays", 0, 100}} {
		b.Run(c.name, func(b *testing.B) {
			rules := newGame(nil)
			rules.Worlds[0].MaxRewind, rules.Worlds[0].Unsaved = c.most, true
			g := orrerytest.StartWith(b, rules, orrerytest.Options{KeepAwake: true})
			w := g.World()
			walkers(w, 1000, motion.Round(8))
			for b.Loop() {
				if w.Tick()%30 == 0 {
					for e := range sim.Join(sim.Col[motion.Steering](w)) {
						w.Add(e, motion.Steering(space.Vec(sim.Col[motion.Steering](w).Get(e)).Scale(-1)))
					}
				}
				g.Step(1)
				for i := range c.rays {
					ago(w, 6.5).Ray(v(float64(i*40), 0), v(float64(i*40+100), 400), 0, nil)
				}
			}
		})
	}
}
