package motion_test

import (
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// startIslands has two squares awake: from -200 to 300 each way, and the same 600 further along X.
func startIslands(t *testing.T, walls ...space.Wall) (*orrerytest.Game, *sim.World) {
	t.Helper()
	game := newGame(walls)
	game.Worlds[0].Large, game.Worlds[0].SectorSize, game.Worlds[0].ViewRadius = true, 100, 1
	g := orrerytest.Start(t, game)
	g.Join("ann")
	g.World().Teleport(g.Join("bob").Entity(), v(600, 0))
	g.Step(3)
	return g, g.World()
}

func TestUnloadedSectorStopsBodiesHoweverFast(t *testing.T) {
	g, w := startIslands(t)
	slow, fast := w.Spawn(at(290, 50), motion.Round(1), perTick(6, 1)), w.Spawn(at(290, 90), perTick(200, 0))
	g.Step(2)
	expect(t, "places", []space.Vec{where(w, slow), where(w, fast)}, []space.Vec{v(296, 51), v(290, 90)})
	expect(t, "hits", orrerytest.Events[motion.WallHit](g), []motion.WallHit{{Entity: slow, Point: v(296, 51), Normal: v(-1, 0)}})
}

func TestBodyDoesNotSlideIntoAnUnloadedSector(t *testing.T) {
	g, w := startIslands(t, space.Polyline(v(280, 90), v(340, 150)))
	body := w.Spawn(at(295, 90), motion.Round(1), perTick(0, 50))
	g.Step(1)
	expect(t, "moved, and stayed this side of the border", where(w, body).Y > 100 && where(w, body).X < 300, true)
}

func TestUnloadedSectorStopsRaysAndSight(t *testing.T) {
	_, w := startIslands(t, space.Rect(-100, 140, 10, 20))
	w.Spawn(at(450, 50), motion.Round(5))
	for to, want := range map[space.Vec]motion.Hit{
		v(500, 50):    {Point: v(300, 50), Normal: v(-1, 0), Distance: 250},
		v(50, -1e300): {Point: v(50, -200), Normal: v(0, 1), Distance: 250},
		v(350, 450):   {Point: v(237.5, 300), Normal: v(0, -1), Distance: 312.5},
	} {
		hit, _ := motion.Ray(w, v(50, 50), to, 0, nil)
		expect(t, "hit", hit, want)
		expect(t, "sight", motion.LineOfSight(w, v(50, 50), to), false)
	}
	hit, _ := motion.Ray(w, v(50, 150), v(-900, 150), 0, nil)
	expect(t, "a nearer wall", hit.Point, v(-90, 150))
	expect(t, "sight across what is awake", motion.LineOfSight(w, v(-200, -200), v(299, 299)), true)
}

func TestRestoredWorldReportsNoOldContactAgain(t *testing.T) {
	g, w := start(t)
	plate, crate := w.Spawn(at(0, 0), motion.Round(8), motion.Sensor{}), w.Spawn(at(1, 0), motion.Round(8))
	g.Step(1)
	expectContacts(t, g, "at first", motion.Contact{Sensor: plate, Body: crate})
	expect(t, "restart", g.Restart(newGame(nil), 0), nil)
	g.Step(2)
	expectContacts(t, g, "after a restart")
}
