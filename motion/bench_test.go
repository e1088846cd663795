package motion_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// walkers spawns entities 40 apart, and returns a function that runs the two systems alone. It turns everyone round
// every 30 calls, so that they stay in one area.
func walkers(w *sim.World, n int, more ...any) func() {
	for i := range n {
		heading := motion.Steering(space.Heading(float64(i)))
		w.Add(w.Spawn(at(float64(i%100*40), float64(i/100*40)), heading, motion.Speed{Max: 200}), more...)
	}
	steering, calls := sim.Col[motion.Steering](w), 0
	step := func() {
		calls++
		if calls%30 == 0 {
			for e := range sim.Join(steering) {
				steering.Set(e, motion.Steering(space.Vec(steering.Get(e)).Scale(-1)))
			}
		}
		motion.Steer(w)
		motion.Move(w)
	}
	step()
	step()
	return step
}

func TestMovingAndQueryingDoNotAllocate(t *testing.T) {
	_, w := start(t, space.Rect(-900, 0, 10, 10))
	w.Spawn(at(-500, 0), motion.Round(8), motion.Wall{})
	step, found := walkers(w, 1000), make([]sim.Entity, 0, 1)
	if n := testing.AllocsPerRun(60, func() {
		step()
		motion.Ray(w, v(0, 0), v(-999, 0), 0, nil)
		motion.LineOfSight(w, v(0, 0), v(-999, 0), 1)
		motion.AppendOverlapping(w, found, v(-500, 0), 1)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkMove11000WithoutBodies(b *testing.B) {
	_, w := start(b)
	step := walkers(w, 11_000)
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
}

func BenchmarkMove100AmongResting(b *testing.B) {
	for _, resting := range []int{3, 100_000} {
		b.Run(fmt.Sprint(resting), func(b *testing.B) {
			_, w := start(b)
			for i := range resting {
				role := []any{motion.Sensor{}, motion.Wall{}, motion.Velocity{}}[i%3]
				w.Spawn(at(float64(i%300*40), float64(1000+i/300*40)), motion.Round(8), role)
			}
			step := walkers(w, 100, motion.Round(8))
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
		})
	}
}
