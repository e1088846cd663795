package motion_test

import (
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestARangeFindsBodiesByTheirEdgesHoweverLarge(t *testing.T) {
	_, w := start(t)
	lake := w.Spawn(at(5010, 0), motion.Round(5000))
	crate := w.Spawn(at(-12, -13), motion.Box(12, 10))
	w.Spawn(at(-14, 14), motion.Box(12, 12))
	w.Spawn(at(0, 0))
	w.Spawn(at(nan, 0), motion.Round(inf))
	w.Destroy(w.Spawn(at(0, 0), motion.Round(1)))
	expect(t, "within 10", motion.Overlapping(w, v(0, 0), 10), []sim.Entity{lake, crate})
	expect(t, "within 9.9", motion.Overlapping(w, v(0, 0), 9.9), nil)
	expect(t, "within any distance", len(motion.Overlapping(w, v(0, 0), inf)), 3)
	expect(t, "within a negative one", motion.Overlapping(w, v(50, 0), -1), nil)
	expect(t, "near nowhere", motion.Overlapping(w, v(nan, 0), 10), nil)
}

func TestARayHitsTheFirstThingThatCounts(t *testing.T) {
	_, w := start(t, space.Rect(400, -50, 10, 100))
	shooter := w.Spawn(at(0, 0), motion.Round(8), Health{})
	door := w.Spawn(at(310, 0), motion.Box(20, 50), motion.Wall{})
	monster := w.Spawn(at(210, 0), motion.Round(10), Health{})
	coin := w.Spawn(at(104, 0), motion.Round(4))
	check := func(what string, target func(sim.Entity) bool, e sim.Entity, x float64) {
		t.Helper()
		got, _ := motion.Ray(w, v(0, 0), v(1e308, 0), shooter, target)
		expect(t, what, got, motion.Hit{Entity: e, Point: v(x, 0), Normal: v(-1, 0), Distance: x})
	}
	check("any body", nil, coin, 100)
	check("with health", sim.Col[Health](w).Has, monster, 200)
	check("by a query of its own", func(e sim.Entity) bool { return e == motion.Overlapping(w, v(210, 0), 1)[0] }, monster, 200)
	w.Destroy(monster)
	check("a shut door", sim.Col[Health](w).Has, door, 300)
	w.Destroy(coin)
	w.Add(door, motion.Wall{Off: true})
	check("through an open one", nil, 0, 400)
	if hit, ok := motion.Ray(w, v(0, 0), v(399, 0), shooter, nil); ok {
		t.Errorf("a short ray hit %+v", hit)
	}
}

func TestOnlyWallsBlockSight(t *testing.T) {
	_, w := start(t, space.Rect(-60, -50, 10, 100))
	w.Spawn(at(50, 0), motion.Round(8))
	door := w.Spawn(at(100, 0), motion.Box(20, 50), motion.Wall{})
	expect(t, "past a body", motion.LineOfSight(w, v(0, 0), v(80, 0)), true)
	expect(t, "through the map", motion.LineOfSight(w, v(0, 0), v(-80, 0)), false)
	expect(t, "through the door", motion.LineOfSight(w, v(0, 0), v(200, 0)), false)
	expect(t, "to the door", motion.LineOfSight(w, v(0, 0), v(100, 0), door), true)
	expect(t, "to nowhere", motion.LineOfSight(w, v(0, 0), v(nan, 0)), false)
}

func TestAWriteThroughAPointerKeptAcrossAQueryIsSeenInTheNextTick(t *testing.T) {
	g, w := start(t)
	e := w.Spawn(at(0, 0), motion.Round(8))
	position := sim.Col[sim.Position](w).Mut(e)
	motion.Overlapping(w, v(0, 0), 1)
	position.X = 500
	g.Step(1)
	expect(t, "found", motion.Overlapping(w, v(500, 0), 1), []sim.Entity{e})
}

func TestNextSystemFindsABodyThatWasMovedThroughAPointerFromBeforeAQuery(t *testing.T) {
	var body sim.Entity
	var found []sim.Entity
	game := newGame(nil)
	game.Worlds[0].Systems = []sim.System{
		func(w *sim.World) {
			body = w.Spawn(at(0, 0), motion.Round(5))
			if position := sim.Col[sim.Position](w).Mut(body); motion.Overlapping(w, v(500, 0), 10) == nil {
				*position = at(500, 0)
			}
		},
		func(w *sim.World) { found = motion.Overlapping(w, v(500, 0), 10) },
	}
	orrerytest.Start(t, game)
	expect(t, "found", found, []sim.Entity{body})
}
