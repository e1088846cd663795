package replicate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// A path returns an entity's offset from its home, one tick later at each call. Its speeds are in
// units a second, at 30 ticks a second.
type path func() space.Vec

func between(r *rand.Rand, low, high float64) float64 { return low + r.Float64()*(high-low) }

func towards(angle, length float64) space.Vec {
	return space.Vec{X: math.Cos(angle) * length, Y: math.Sin(angle) * length}
}

// circling goes round at a speed of 200.
func circling(leastRadius, mostRadius float64) func(*rand.Rand) path {
	return func(r *rand.Rand) path {
		radius, angle := between(r, leastRadius, mostRadius), between(r, 0, 7)
		return func() space.Vec {
			angle += 200.0 / 30 / radius
			return towards(angle, radius)
		}
	}
}

// weaving follows a figure whose axes swing at different rates.
func weaving(r *rand.Rand) path {
	x, y, seconds := between(r, 0.3, 1.5), between(r, 0.3, 1.5), between(r, 0, 100)
	return func() space.Vec {
		seconds += 1.0 / 30
		return space.Vec{X: 200 * math.Sin(x*seconds), Y: 150 * math.Sin(y*seconds)}
	}
}

// steering drives at a speed of 200, and turns the wheel to a new place about once a second.
func steering(r *rand.Rand) path {
	var at space.Vec
	heading, wheel := between(r, 0, 7), 1.0
	return func() space.Vec {
		if r.IntN(30) == 0 {
			wheel = between(r, -2, 2)
		}
		heading += wheel / 30
		at = at.Add(towards(heading, 200.0/30))
		return at
	}
}

// falling is thrown up again whenever it lands, which is every second or two.
func falling(r *rand.Rand) path {
	var at, velocity space.Vec
	return func() space.Vec {
		if at.Y >= 0 {
			velocity = space.Vec{X: between(r, -200, 200), Y: -between(r, 400, 900)}
		}
		velocity.Y += 980.0 / 30
		at = at.Add(velocity.Scale(1.0 / 30))
		return at
	}
}

// easing slows down towards a target, which moves about every two seconds.
func easing(r *rand.Rand) path {
	var at, target space.Vec
	return func() space.Vec {
		if r.IntN(60) == 0 {
			target = towards(between(r, 0, 7), 300)
		}
		at = at.Add(target.Sub(at).Scale(0.05))
		return at
	}
}

// walking goes straight, and takes a new velocity about once a second.
func walking(choose func(*rand.Rand) space.Vec) func(*rand.Rand) path {
	return func(r *rand.Rand) path {
		at, velocity := space.Vec{}, choose(r)
		return func() space.Vec {
			if r.IntN(30) == 0 {
				velocity = choose(r)
			}
			at = at.Add(velocity.Scale(1.0 / 30))
			return at
		}
	}
}

func anyDirection(r *rand.Rand) space.Vec { return towards(between(r, 0, 7), 200) }

func arrowKeys(r *rand.Rand) space.Vec {
	return space.Vec{X: float64(r.IntN(3) - 1), Y: float64(r.IntN(3) - 1)}.Scale(120)
}

// shaking is jostled at random in each tick.
func shaking(r *rand.Rand) path {
	var at, velocity space.Vec
	return func() space.Vec {
		velocity = velocity.Scale(0.9).Add(towards(between(r, 0, 7), between(r, 0, 0.3)))
		at = at.Add(velocity)
		return at
	}
}

var movements = []struct {
	name string
	path func(*rand.Rand) path
	most float64 // The most bytes that an entity may take in a tick.
}{
	{"wide circles", circling(200, 600), 1.5},
	{"circles", circling(80, 200), 1.5},
	{"tight circles", circling(30, 80), 1.5},
	{"weaving", weaving, 1.5},
	{"steering", steering, 1.5},
	{"falling", falling, 1.5},
	{"easing", easing, 1.5},
	{"straight", walking(anyDirection), 0.26},
	{"arrow keys", walking(arrowKeys), 0.19},
	{"shaking", shaking, 3},
}

const travellers = 200

// following returns a scene whose entities each follow a path, and have two other components.
func following(newPath func(*rand.Rand) path) func(testing.TB) (*meter, func()) {
	return func(t testing.TB) (*meter, func()) {
		m := newMeter(t, 10_000, declareStats(stats[:2])...)
		r := rand.New(rand.NewPCG(1, 1))
		positions := sim.Col[sim.Position](m.World)
		var moves []func()
		for range travellers {
			e, next := m.Spawn(), newPath(r)
			home := towards(between(r, 0, 7), 5000)
			stats[0].set(m.World, e, 100)
			stats[1].set(m.World, e, 1)
			moves = append(moves, func() { positions.Set(e, sim.Position(home.Add(next()))) })
		}
		return m, func() {
			for _, move := range moves {
				move()
			}
		}
	}
}

func TestMovementCostsFewBytes(t *testing.T) {
	for _, c := range movements {
		m, move := following(c.path)(t)
		m.run(20, move)
		bytes := m.run(200, move) / travellers
		m.lossy = true
		t.Logf("%s: %.2f bytes, or %.2f as datagrams", c.name, bytes, m.run(100, move)/travellers)
		if bytes > c.most {
			t.Errorf("%s takes %.3f bytes for an entity in a tick, want at most %v", c.name, bytes, c.most)
		}
	}
}

// BenchmarkMovement times a tick of 200 moving entities.
func BenchmarkMovement(b *testing.B) {
	for _, c := range movements {
		benchmarkScene(b, c.name, travellers, following(c.path))
	}
}
