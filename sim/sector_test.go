package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// asleep is long enough for the sectors that nobody is near to fall asleep.
const asleep = 7 * time.Second

// largeGame has sectors 100 wide, of which players see 3 by 3. They start at the origin.
func largeGame(handlers ...sim.Handler) sim.Game {
	place := sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, sim.Position{}) })
	return gameOf(sim.Kind{Large: true, SectorSize: 100, ViewRadius: 1, Handlers: append(handlers, place)})
}

func TestSectorIsFirstOnceAndOpensAfterItsEntitiesWake(t *testing.T) {
	var ran journal
	game := largeGame(sim.OnSector(func(w *sim.World, s sim.Sector, first bool) {
		if s.X == -1 && s.Y == 2 {
			ran.add(s.Min, s.Max, first, len(w.Within(s.Min, 1)))
			if first {
				w.Spawn(sim.Position(s.Min))
			}
		} else if s.X == 0 && s.Y == 0 { // which stays empty
			ran.add("origin", first)
		}
	}))
	g := startAwake(t, game)
	ann := g.Join("ann")
	g.Run(asleep)
	ran.expect(t, "origin true", "{-100 200} {0 300} true 0")

	ann.Leave()
	g.Run(asleep)
	g.Join("ann")
	g.Step(2)
	ran.expect(t, "origin false", "{-100 200} {0 300} false 1")

	must(t, g.Crash(game, 0))
	g.Join("ann")
	g.Step(2)
	ran.expect(t, "origin false", "{-100 200} {0 300} false 1")
}

func TestSectorsWakeAheadOfAPlayerAndSleepWhenNobodyIsNear(t *testing.T) {
	g := orrerytest.Start(t, largeGame())
	ann, bob, w := g.Join("ann"), g.Join("bob"), g.World()
	rock := w.Spawn(sim.Position{X: 250})
	g.Run(asleep)
	same(t, "awake beyond the view", w.Alive(rock) && !ann.View().Has(rock), true)
	same(t, "unloaded further on", w.Unloaded(space.Vec{X: 300}), true)

	w.Teleport(ann.Entity(), afar)
	g.Run(asleep)
	same(t, "awake for bob", w.Alive(rock), true)
	w.Teleport(bob.Entity(), afar)
	g.Run(4 * time.Second)
	same(t, "awake for a while", w.Alive(rock), true)
	g.Run(2 * time.Second)
	same(t, "awake with nobody near", w.Alive(rock), false)

	w.Teleport(ann.Entity(), space.Vec{X: 250})
	g.Step(2)
	same(t, "shown on her return", ann.View().Has(rock), true)
}

func TestWhatIsPutInASleepingSectorJoinsWhatIsThere(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, largeGame(sim.OnSector(func(w *sim.World, s sim.Sector, first bool) {
		if s.Min == afar {
			ran.add(first, len(w.Within(afar, 1)))
		}
	})))
	ann, w := g.Join("ann"), g.World()
	w.Spawn(sim.Position(afar))
	cart, load := w.Spawn(sim.Position{}), w.Spawn(Health{})
	must(t, w.SetParent(load, cart))
	g.Run(asleep)
	w.Spawn(sim.Position(afar))
	w.Teleport(cart, afar)
	g.Run(asleep)
	same(t, "awake there", w.Within(afar, 1), nil)
	same(t, "the load is awake", w.Alive(load), false)
	ran.expect(t)

	w.Teleport(ann.Entity(), afar.Add(space.Vec{X: 50}))
	g.Step(2)
	ran.expect(t, "true 3")
	same(t, "the load's cart", w.Parent(load), cart)
}

func TestSectorWokenByAStrayOpensWhenAPlayerComes(t *testing.T) {
	opened := map[space.Vec]int{}
	g := orrerytest.Start(t, largeGame(sim.OnSector(func(_ *sim.World, s sim.Sector, _ bool) { opened[s.Min]++ })))
	ann, w := g.Join("ann"), g.World()
	w.Spawn(sim.Position(afar))
	g.Step(3)
	same(t, "awake and not opened", !w.Unloaded(afar) && opened[afar] == 0, true)
	for _, to := range []space.Vec{afar, {}, afar} {
		w.Teleport(ann.Entity(), to)
		g.Step(3)
	}
	same(t, "opened", opened[afar], 1)
}

func TestTimersDueInASleepingSectorFireOnceAfterWaking(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, largeGame(ran.timers()))
	ann, w := g.Join("ann"), g.World()
	crop := w.Spawn(sim.Position(afar))
	sim.After(w, crop, 8*time.Second, Note{"after"})
	sim.At(w, crop, w.Date().Add(8*time.Second), Note{"at"})
	for _, want := range [][]string{{"after", "at"}, nil} {
		w.Teleport(ann.Entity(), space.Vec{})
		g.Run(10 * time.Second)
		ran.expect(t)
		w.Teleport(ann.Entity(), afar)
		g.Step(2)
		ran.expect(t, want...)
	}
}

func TestMapFilledAtTheStartEndsUpAsleep(t *testing.T) {
	game := largeGame(sim.OnStart(func(w *sim.World) {
		for i := range 2 * 30 * 30 {
			w.Spawn(Health{}, sim.Position{X: float64(i % 30 * 100), Y: float64(i / 60 * 100)})
		}
	}))
	g := startAwake(t, game)
	g.Run(20 * time.Second)
	same(t, "awake", sim.Col[Health](g.World()).Len(), 0)
	w := restart(t, g, game)
	g.Join("ann")
	g.Step(3)
	same(t, "awake around a player in the corner", sim.Col[Health](w).Len(), 2*3*3)
}

func TestSavedWorldCanBecomeLarge(t *testing.T) {
	g, w := start(t)
	rock := w.Spawn(sim.Position(afar))
	w = restart(t, g, largeGame())
	g.Run(asleep)
	same(t, "awake", w.Alive(rock), false)
	w.Teleport(g.Join("ann").Entity(), afar)
	g.Step(2)
	same(t, "awake with a player near", w.Alive(rock), true)
}

func TestPlayerWhoWatchesAfarKeepsBothPlacesAwake(t *testing.T) {
	game := largeGame()
	g := orrerytest.Start(t, game)
	ann, w := g.Join("ann"), g.World()
	rock, star := w.Spawn(sim.Position{X: 50}), w.Spawn(sim.Position(afar))
	sim.MutRes[Round](w).Number = 9
	w.Add(ann.Entity(), Purse{7}, sim.Watching{Target: star})
	g.Run(asleep)
	same(t, "awake while she watches", []bool{w.Alive(ann.Entity()), w.Alive(rock), ann.View().Has(star)}, []bool{true, true, true})

	sim.Col[sim.Watching](w).Remove(ann.Entity())
	g.Run(asleep)
	same(t, "awake afterwards", []bool{w.Alive(ann.Entity()), ann.View().Has(rock), w.Alive(star)}, []bool{true, true, false})

	must(t, g.Crash(game, 0))
	ann, w = g.Join("ann"), g.World()
	same(t, "saved", []int{sim.Col[Purse](w).Get(ann.Entity()).Gold, sim.Res[Round](w).Number}, []int{7, 9})
}

func TestWhatALeaverWatchedFallsAsleep(t *testing.T) {
	g := orrerytest.Start(t, largeGame())
	ann, _, w := g.Join("ann"), g.Join("bob"), g.World()
	star := w.Spawn(sim.Position(afar))
	w.Add(ann.Entity(), sim.Watching{Target: star})
	g.Step(2)
	ann.Leave()
	g.Run(asleep)
	same(t, "awake", w.Alive(star), false)
}
