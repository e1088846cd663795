package main

import (
	"math"
	"slices"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func start(t *testing.T, name, players string) (scene, *orrerytest.Game, *orrerytest.Player) {
	t.Helper()
	s, err := sceneNamed(name, players)
	if err != nil {
		t.Fatal(err)
	}
	g := orrerytest.Start(t, s.game())
	return s, g, g.Join("bot")
}

func TestScenesHaveTheirSizesAndResidents(t *testing.T) {
	for _, want := range []scene{
		{name: "hub", residents: 60, width: 2000, height: 1600},
		{name: "field", residents: 500, width: 4096, height: 4096},
		{name: "curves", residents: 500, width: 4096, height: 4096},
		{name: "duel", residents: 20, width: 2000, height: 1600},
	} {
		s, g, _ := start(t, want.name, "50")
		got, creatures := scene{name: s.name, width: s.width, height: s.height}, sim.Col[Creature](g.World())
		for e := range sim.Join(creatures) {
			got.residents += int(creatures.Get(e).Kind)
		}
		if got != want || g.World().TickRate() != 30 {
			t.Errorf("got %+v at %d Hz, want %+v at 30", got, g.World().TickRate(), want)
		}
	}
}

func TestEverythingMovesAtFullSpeedInsideTheWorldAndChangesAtTheStatedRates(t *testing.T) {
	s, g, bot := start(t, "hub", "40")
	w := g.World()
	positions, velocities, creatures := sim.Col[sim.Position](w), sim.Col[motion.Velocity](w), sim.Col[Creature](w)
	type state struct {
		at       sim.Position
		velocity motion.Velocity
		hp       uint8
	}
	const ticks = 900
	before, turns, wounds := map[sim.Entity]state{}, 0.0, 0.0
	for tick := range ticks {
		if tick%3 == 0 {
			bot.Input(motion.Steering{X: 1}) // into the edge, again and again
		}
		g.Step(1)
		for e := range sim.Join(creatures) {
			now := state{positions.Get(e), velocities.Get(e), creatures.Get(e).HP}
			if now.at.X < 0 || now.at.X > s.width || now.at.Y < 0 || now.at.Y > s.height || now.hp > 100 {
				t.Fatalf("entity %d is out of bounds: %+v", e, now)
			}
			if was, ok := before[e]; ok {
				if step := math.Hypot(now.at.X-was.at.X, now.at.Y-was.at.Y); math.Abs(step-200.0/30) > 1e-6 {
					t.Fatalf("entity %d moved %v px in a tick", e, step)
				}
				if math.Abs(now.velocity.X) != math.Abs(was.velocity.X) { // which a bounce leaves alone
					turns++
				}
				if now.hp != was.hp {
					wounds++
				}
			}
			before[e] = now
		}
	}
	turns, wounds = turns/(60*ticks/30), wounds/(61*ticks/300)
	if math.Abs(turns-1) > 0.1 || math.Abs(wounds-1) > 0.25 {
		t.Errorf("turns came at %.2f of their rate, and changes of health at %.2f", turns, wounds)
	}
}

func TestResidentsOfCurvesTurnALittleInEveryTick(t *testing.T) {
	_, g, _ := start(t, "curves", "20")
	bends, velocities := sim.Col[Bend](g.World()), sim.Col[motion.Velocity](g.World())
	before := map[sim.Entity]motion.Velocity{}
	var angles []float64
	for range 100 {
		g.Step(1)
		for e := range sim.Join(bends) {
			now := velocities.Get(e)
			if math.Abs(math.Hypot(now.X, now.Y)-speed) > 1e-6 {
				t.Fatalf("entity %d has the velocity %v", e, now)
			}
			if was, ok := before[e]; ok {
				angles = append(angles, math.Abs(math.Asin((was.X*now.Y-was.Y*now.X)/speed/speed)))
			}
			before[e] = now
		}
	}
	slices.Sort(angles)
	// The median leaves out the bounces.
	if perSecond := 30 * angles[len(angles)/2]; math.Abs(perSecond-sharpestBend/2.0) > 0.2 {
		t.Errorf("the median resident turns by %.2f radians a second", perSecond)
	}
}

func TestPlayerSeesAllThatTheSceneAsksToAnEighthOfAPixel(t *testing.T) {
	for name, reach := range map[string]float64{"hub": math.Inf(1), "duel": math.Inf(1), "field": 768, "curves": 768} {
		_, g, bot := start(t, name, "50")
		positions, creatures := sim.Col[sim.Position](g.World()), sim.Col[Creature](g.World())
		for range 20 {
			g.Step(5)
			view, self := bot.View(), positions.Get(bot.Entity())
			for e := range sim.Join(creatures) {
				at := positions.Get(e)
				if max(math.Abs(at.X-self.X), math.Abs(at.Y-self.Y)) > reach {
					continue
				}
				seenAt, _ := client.Get[sim.Position](view, e)
				seen, ok := client.Get[Creature](view, e)
				if !ok || seen != creatures.Get(e) || max(math.Abs(seenAt.X-at.X), math.Abs(seenAt.Y-at.Y)) > 1.0/16+1e-9 {
					t.Fatalf("%s: %+v at %v is seen as %+v at %v", name, creatures.Get(e), at, seen, seenAt)
				}
			}
		}
	}
}

func TestDuelPairsPlayersInOrderOfArrival(t *testing.T) {
	s, _, _ := start(t, "duel", "4")
	route := s.router()
	var keys []string
	for range 5 {
		world, err := route(t.Context(), sim.Login{})
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, world.Key)
	}
	if want := []string{"0", "0", "1", "1", "2"}; !slices.Equal(keys, want) {
		t.Errorf("got the worlds %q, want %q", keys, want)
	}
}

func TestUnknownSceneOrCountIsRefused(t *testing.T) {
	for _, c := range [][2]string{{"moon", "1"}, {"field", "0"}, {"field", "many"}} {
		if _, err := sceneNamed(c[0], c[1]); err == nil {
			t.Errorf("%q was taken", c)
		}
	}
}
