package motion_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestFortyPixelsTakeExactlySixTicksWhoeverStandsThere(t *testing.T) {
	for _, origin := range []float64{0, 100, -1000.125, 3e6} {
		for _, sign := range []float64{1, -1} {
			g, w := start(t)
			for i := range 100 {
				w.Spawn(at(origin+sign*float64(i%3*20), 0), motion.Round(8))
			}
			p := g.Join("walker")
			w.Teleport(p.Entity(), v(origin, 0))
			p.Input(motion.Steering{X: sign})
			for leg := 1.0; leg <= 20; leg++ {
				g.Step(6)
				if where(w, p.Entity()) != v(origin+sign*40*leg, 0) {
					t.Fatalf("from %v, leg %v ended at %v", origin, leg, where(w, p.Entity()))
				}
			}
		}
	}
}

func TestOfFiveDirectionsInOneTickTheLastHoldsAtNormalSpeed(t *testing.T) {
	for long := range 5 {
		t.Run(fmt.Sprint("long one at ", long), func(t *testing.T) {
			g, w := start(t)
			p := g.Join("eager")
			for i, direction := range []space.Vec{v(1, 0), v(0, 1), v(-1, 0), v(0.8, 0.6), v(0.6, -0.8)} {
				if i == long {
					direction = direction.Scale(1000)
				}
				p.Input(motion.Steering(direction))
			}
			g.Step(1)
			expect(t, "after one tick", where(w, p.Entity()), v(4, -16.0/3))
			g.Step(5)
			expect(t, "after six", where(w, p.Entity()), v(24, -32))
		})
	}
}

func TestSteeringIsAnalogUpToFullSpeed(t *testing.T) {
	g, w := start(t)
	for _, c := range []struct {
		steering space.Vec
		speed    float64
		want     space.Vec
	}{
		{v(0.25, 0), 200, v(10, 0)},
		{v(1, 1), 200, v(20*math.Sqrt2, 20*math.Sqrt2)},
		{v(1e308, -1e308), 200, v(20*math.Sqrt2, -20*math.Sqrt2)},
		{v(nan, 1), 200, v(0, 0)},
		{v(1, 0), -200, v(0, 0)},
		{v(1, 0), nan, v(0, 0)},
		{v(0, 0), inf, v(0, 0)},
	} {
		npc := w.Spawn(at(0, 0), motion.Steering(c.steering), motion.Speed{Max: c.speed})
		g.Step(6)
		expect(t, fmt.Sprint(c), where(w, npc), c.want)
	}
}

func TestAHeldDirectionFollowsTheServersSpeedAndOverridesAPush(t *testing.T) {
	g, w := start(t)
	p := g.Join("slowed")
	p.Input(motion.Steering{X: 1})
	g.Step(6)
	w.Add(p.Entity(), motion.Speed{Max: 100})
	g.Step(6)
	w.Add(p.Entity(), perTick(0, 50))
	g.Step(6)
	p.Input(motion.Steering{})
	g.Step(6)
	expect(t, "position", where(w, p.Entity()), v(80, 0))
}

func TestAVelocityThatIsNotFiniteMovesNothing(t *testing.T) {
	g, w := start(t)
	ghost, body := w.Spawn(at(1, 2), perTick(nan, 1)), w.Spawn(at(1, 2), perTick(1, inf), motion.Round(1))
	g.Step(1)
	expect(t, "positions", []space.Vec{where(w, ghost), where(w, body)}, []space.Vec{v(1, 2), v(1, 2)})
}

func TestABodySlidesAlongAWallThatAGhostGoesThrough(t *testing.T) {
	g, w := start(t, space.Polyline(v(50, -500), v(50, 500)))
	ghost := w.Spawn(at(0, 0), perTick(80, 60))
	box := w.Spawn(at(0, 0), perTick(80, 60), motion.Box(20, 4))
	g.Step(1)
	expect(t, "ghost", where(w, ghost), v(80, 60))
	expect(t, "box", where(w, box), v(40, 60))
	expect(t, "hits", orrerytest.Events[motion.WallHit](g), []motion.WallHit{{Entity: box, Point: v(40, 30), Normal: v(-1, 0)}})
}

func TestADoorLargerThanASectorStopsAPlayerUntilItIsSwitchedOff(t *testing.T) {
	g, w := start(t)
	door := w.Spawn(at(50, 4000), motion.Box(20, 9000), motion.Wall{})
	p := g.Join("caller")
	p.Input(motion.Steering{X: 1})
	g.Step(12)
	expect(t, "shut", where(w, p.Entity()), v(32, 0))
	expect(t, "what was hit", orrerytest.Events[motion.WallHit](g)[0].Wall, door)
	sim.Col[motion.Wall](w).Mut(door).Off = true
	g.Step(6)
	expect(t, "open", where(w, p.Entity()), v(72, 0))
}

func TestAPlayerWhomADoorShutsOnCanOnlyBackOut(t *testing.T) {
	g, w := start(t)
	p := g.Join("slow")
	w.Spawn(at(3, 0), motion.Box(20, 100), motion.Wall{})
	p.Input(motion.Steering{X: 1})
	g.Step(6)
	expect(t, "pushing on", where(w, p.Entity()), v(0, 0))
	p.Input(motion.Steering{X: -1})
	g.Step(6)
	expect(t, "backing out", where(w, p.Entity()), v(-40, 0))
}

func TestASlideAlongAWallEndsAtADoorOffTheStraightWay(t *testing.T) {
	g, w := start(t, space.Polyline(v(0, -10), v(500, 490)))
	w.Spawn(at(100, 120), motion.Box(400, 20), motion.Wall{})
	e := w.Spawn(at(0, 0), motion.Box(10, 10), perTick(400, 0))
	g.Step(1)
	expect(t, "position", where(w, e), v(105, 105))
}

func TestASlidingDoorIsNotInItsOwnWay(t *testing.T) {
	g, w := start(t)
	door := w.Spawn(at(0, 0), motion.Box(20, 20), motion.Wall{}, perTick(-5, 0))
	g.Step(4)
	expect(t, "position", where(w, door), v(-20, 0))
}

func TestWhatIsInABagNeitherMovesNorTouches(t *testing.T) {
	g, w := start(t)
	bag := w.Spawn(at(0, 0), motion.Round(5))
	bee := w.Spawn(at(0, 0), motion.Round(5), motion.Sensor{}, perTick(1, 0))
	if err := w.SetParent(bee, bag); err != nil {
		t.Fatal(err)
	}
	g.Step(3)
	expectContacts(t, g, "in the bag")
	if err := w.SetParent(bee, 0); err != nil {
		t.Fatal(err)
	}
	g.Step(1)
	expectContacts(t, g, "let out", motion.Contact{Sensor: bee, Body: bag})
	expect(t, "position", where(w, bee), v(1, 0))
}

func TestVelocityWrittenThroughAPointerFromBeforeMoveCountsInTheNextTick(t *testing.T) {
	var ball sim.Entity
	game := newGame(nil)
	game.Worlds[0].Systems = []sim.System{func(w *sim.World) {
		if ball != 0 {
			motion.Move(w)
			return
		}
		ball = w.Spawn(at(0, 0), motion.Velocity{})
		velocity := sim.Col[motion.Velocity](w).Mut(ball)
		motion.Move(w)
		*velocity = perTick(5, 0)
	}}
	g := orrerytest.StartWith(t, game, orrerytest.Options{KeepAwake: true})
	g.Step(2)
	expect(t, "place", where(g.World(), ball), v(10, 0))
}
