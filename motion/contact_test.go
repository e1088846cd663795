package motion_test

import (
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestAContactComesOnceForEachVisit(t *testing.T) {
	g, w := start(t)
	plate := w.Spawn(at(40, 0), motion.Box(20, 20), motion.Sensor{})
	p := g.Join("visitor")
	visit := motion.Contact{Sensor: plate, Body: p.Entity()}
	p.Input(motion.Steering{X: 1})
	g.Step(3)
	expectContacts(t, g, "on the way")
	g.Step(5)
	expectContacts(t, g, "on the plate", visit)
	expect(t, "touching", motion.Touching(w, plate).Slice(), []sim.Entity{p.Entity()})
	g.Step(1)
	expect(t, "touching, once past", motion.Touching(w, plate).Len(), 0)
	p.Input(motion.Steering{X: -1})
	g.Step(12)
	expectContacts(t, g, "on the way back", visit)
}

func TestATouchNeedsNoMovement(t *testing.T) {
	g, w := start(t)
	victim := w.Spawn(at(0, 0), motion.Round(8))
	trap := w.Spawn(at(0, 0), motion.Round(8), motion.Sensor{})
	for _, c := range []struct {
		what string
		do   func()
		want []motion.Contact
	}{
		{"spawned on it", func() {}, []motion.Contact{{Sensor: trap, Body: victim}}},
		{"teleported across it", func() { w.Teleport(victim, v(900, 0)); g.Step(1); w.Teleport(victim, v(-900, 0)) }, nil},
		{"grown into it", func() { w.Add(trap, motion.Round(900)) }, []motion.Contact{{Sensor: trap, Body: victim}}},
		{"disarmed", func() { sim.Col[motion.Sensor](w).Remove(trap) }, nil},
		{"armed again", func() { w.Add(trap, motion.Sensor{}) }, []motion.Contact{{Sensor: trap, Body: victim}}},
		{"destroyed", func() { w.Destroy(victim) }, nil},
	} {
		c.do()
		g.Step(2)
		expectContacts(t, g, c.what, c.want...)
	}
	expect(t, "touching", motion.Touching(w, trap).Len(), 0)
}

func TestTwoShotsMeetOnlyIfTheyAreThereAtTheSameTime(t *testing.T) {
	g, w := start(t)
	shot := w.Spawn(at(-500, 0), motion.Round(1), motion.Sensor{}, perTick(1000, 0))
	onTime := w.Spawn(at(0, -500), motion.Round(1), perTick(0, 1000))
	w.Spawn(at(0, -900), motion.Round(1), perTick(0, 1000))
	g.Step(1)
	expectContacts(t, g, "contacts", motion.Contact{Sensor: shot, Body: onTime})
}

func TestACoinGoesToWhoeverReachesItFirstWithinATick(t *testing.T) {
	g := orrerytest.Start(t, newGame(nil, motion.OnContact[Coin, Score](collect)))
	w, far, near := g.World(), g.Join("far"), g.Join("near")
	w.Teleport(near.Entity(), v(2, 0))
	w.Spawn(at(18, 0), motion.Round(4), motion.Sensor{}, Coin{})
	w.Spawn(at(18, 0), motion.Round(4)) // a rock, which has no score
	far.Input(motion.Steering{X: 1})
	near.Input(motion.Steering{X: 1})
	g.Step(1)
	score := sim.Col[Score](w)
	expect(t, "contacts", len(orrerytest.Events[motion.Contact](g)), 3)
	expect(t, "scores", []Score{score.Get(far.Entity()), score.Get(near.Entity())}, []Score{{0}, {1}})
}

func TestAFastShotHarmsTheFirstThingOnItsWayAndNothingAfterAWall(t *testing.T) {
	g := orrerytest.Start(t, newGame([]space.Wall{space.Polyline(v(300, -900), v(300, 900))},
		motion.OnContact[Shot, Health](strike), sim.OnEvent(shatter)))
	w := g.World()
	target := func(x, y float64, more ...any) sim.Entity {
		return w.Spawn(append(more, at(x, y), motion.Round(8), Health{HP: 10})...)
	}
	second, first, behind, alongside := target(200, 200), target(100, 100), target(400, 400), target(290, 400)
	door := target(-100, 0, motion.Wall{})
	for _, c := range []struct {
		way    motion.Velocity
		harmed sim.Entity
	}{{perTick(600, 600), first}, {perTick(600, 600), second}, {perTick(600, 600), 0}, {perTick(-600, 0), door}} {
		shot := w.Spawn(at(0, 0), motion.Round(1), motion.Sensor{}, Shot{}, c.way)
		g.Step(1)
		for _, e := range []sim.Entity{first, second, behind, alongside, door} {
			expect(t, "harmed", w.Alive(e) && sim.Col[Health](w).Get(e).HP < 10, e == c.harmed)
		}
		expect(t, "the shot is alive", w.Alive(shot), false)
		w.Destroy(c.harmed)
	}
}

func TestACrowdOnOneSpotIsCheckedAgainstSensorsOnly(t *testing.T) {
	g, w := start(t)
	w.Spawn(at(0, 0), motion.Round(50), motion.Sensor{})
	for range 500 {
		w.Spawn(at(0, 0), motion.Round(8), perTick(1, 0))
	}
	g.Step(3)
	_, pairs := motion.Work(w)
	expect(t, "pairs", pairs, 500)
	expect(t, "contacts", len(orrerytest.Events[motion.Contact](g)), 500)
}

func TestWhatIsAtRestIsNeitherVisitedNorWritten(t *testing.T) {
	g, w := start(t)
	for i := range 1000 {
		w.Spawn(at(float64(10*i), 0), motion.Round(8), motion.Sensor{}, motion.Wall{}, motion.Steering{}, motion.Speed{Max: 9})
	}
	w.Spawn(at(0, 900), motion.Round(8), perTick(1, 0))
	g.Step(1)
	writes := motion.WatchWrites(w)
	g.Step(1)
	moved, pairs := motion.Work(w)
	expect(t, "moved, pairs and writes", []int{moved, pairs, writes()}, []int{1, 0, 1})
}
