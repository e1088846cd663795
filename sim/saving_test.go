package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// gameWith is gameOf with more types.
func gameWith(kind sim.Kind, more ...sim.Type) sim.Game {
	game := gameOf(kind)
	game.Types = append(game.Types, more...)
	return game
}

func restart(t testing.TB, g *orrerytest.Game, game sim.Game) *sim.World {
	t.Helper()
	must(t, g.Restart(game, 0))
	return g.World()
}

func (j *journal) timers() sim.Handler {
	return sim.OnTimer(func(_ *sim.World, _ sim.Entity, n Note) { j.add(n.Text) })
}

func TestEntitiesComeBackWithTheirReferencesAndTrees(t *testing.T) {
	type Guard struct {
		Ward  sim.Entity
		Foes  sim.List[Team]
		Since sim.Optional[sim.Time]
	}
	game := gameWith(sim.Kind{}, sim.Component[Guard]("guard"))
	g := orrerytest.Start(t, game)
	w, since := g.World(), g.World().Now()
	chest, bag, gem := w.Spawn(sim.Position{X: 0.1, Y: 2}), w.Spawn(), w.Spawn(Health{3}, Poisoned{})
	guard := w.Spawn(Guard{chest, sim.ListOf(Team{7}), sim.Some(since)})
	must(t, w.SetParent(bag, chest))
	must(t, w.SetParent(gem, bag))
	sim.MutRes[Round](w).Number = 4

	w = restart(t, g, game)
	got := sim.Col[Guard](w).Get(guard)
	same(t, "ward", got.Ward, chest)
	same(t, "foes", got.Foes.Slice(), []Team{{7}})
	same(t, "since", got.Since.Or(0), since)
	same(t, "found at its exact place", w.Within(sim.Position{X: 0.1, Y: 2}.Vec(), 0), []sim.Entity{chest})
	same(t, "in the bag", w.Children(bag), []sim.Entity{gem})
	same(t, "root", w.Root(gem), chest)
	same(t, "health", sim.Col[Health](w).Get(gem), Health{3})
	same(t, "poisoned", sim.Col[Poisoned](w).Has(gem), true)
	same(t, "the resource, as shown", client.Res[Round](g.Join("ann").View()), Round{4, "warm-up"})
}

func TestWhatWasRemovedStaysRemovedAndIdsAreNotReused(t *testing.T) {
	var ran journal
	game := gameOf(sim.Kind{Handlers: []sim.Handler{ran.timers()}})
	g := orrerytest.Start(t, game)
	w := g.World()
	cured, bare := w.Spawn(Poisoned{}), w.Spawn()
	w.Spawn()
	timer := sim.After(w, 0, 3*time.Second, Note{"cancelled"})
	g.Run(time.Second)
	sim.Col[Poisoned](w).Remove(cured)
	w.Cancel(timer)
	g.Run(time.Second)
	w.Destroy(bare + 1)

	w = restart(t, g, game)
	same(t, "alive", []bool{w.Alive(cured), w.Alive(bare), w.Alive(bare + 1)}, []bool{true, true, false})
	same(t, "poisoned", sim.Col[Poisoned](w).Len(), 0)
	same(t, "the next entity is new", w.Spawn() > bare+1, true)
	same(t, "the next timer is new", sim.After(w, 0, time.Hour, Note{}) > timer, true)
	g.Run(3 * time.Second)
	ran.expect(t)
}

func TestCrashGoesBackAtMostASecond(t *testing.T) {
	game := gameOf(sim.Kind{Systems: []sim.System{func(w *sim.World) { sim.MutRes[Round](w).Number = int(w.Tick()) }}})
	for ticks := range 12 {
		g := startAwake(t, game)
		g.Step(ticks)
		must(t, g.Crash(game, 0))
		same(t, "the tick after the last save", g.World().Tick(), uint64(ticks/10*10+2))
	}
}

func TestTimersKeepTheirTimeAtANewTickRate(t *testing.T) {
	for _, rate := range []int{10, 4, 60} {
		var late []time.Duration
		var due sim.Time
		game := gameOf(sim.Kind{Handlers: []sim.Handler{sim.OnTimer(func(w *sim.World, _ sim.Entity, _ Note) {
			late = append(late, w.Now().Sub(due))
		})}})
		g := startAwake(t, game)
		g.Step(9)
		w := g.World()
		due = w.Now().Add(3 * time.Second)
		sim.After(w, 0, 3*time.Second, Note{})
		sim.After(w, w.Spawn(), 3*time.Second, Note{})
		game.Worlds[0].TickRate = rate
		must(t, g.Restart(game, time.Hour))
		g.Run(5 * time.Second)
		same(t, "how late each fired", late, []time.Duration{0, 0})
	}
}

func TestDateThatPassesWhileTheServerIsDownFiresOnce(t *testing.T) {
	var ran journal
	game := gameOf(sim.Kind{Handlers: []sim.Handler{ran.timers()}})
	g := orrerytest.Start(t, game)
	w := g.World()
	sim.At(w, 0, w.Date().Add(time.Minute), Note{"missed"})
	sim.At(w, 0, w.Date().Add(48*time.Hour), Note{"later"})
	g.Run(time.Second)
	must(t, g.Crash(game, time.Hour))
	ran.expect(t, "missed")
	must(t, g.Crash(game, time.Hour))
	g.Run(time.Second)
	ran.expect(t)
}

func TestRandomnessGoesOnWhereItStopped(t *testing.T) {
	game := gameOf(sim.Kind{})
	steady, restarted := orrerytest.Start(t, game), orrerytest.Start(t, game)
	steady.World().Rand().Uint64()
	restarted.World().Rand().Uint64()
	same(t, "the second draw", restart(t, restarted, game).Rand().Uint64(), steady.World().Rand().Uint64())
}

func TestPauseOutlastsARestart(t *testing.T) {
	g, w := start(t)
	g.Step(5)
	w.SetPaused(true)
	now := w.Now()
	w = restart(t, g, gameOf(sim.Kind{}))
	g.Step(5)
	same(t, "paused", w.Paused(), true)
	w.SetPaused(false)
	g.Step(1)
	same(t, "time", w.Now(), now+100)
}

func TestTransientIsGoneAfterARestartEvenIfAnOlderBuildSavedIt(t *testing.T) {
	type Glow struct{}
	type Weather struct {
		Wind int `orrery:"default=2"`
	}
	build := func(traits ...sim.Trait) sim.Game {
		return gameWith(sim.Kind{}, sim.Component[Glow]("glow", traits...), sim.Resource[Weather]("weather", traits...))
	}
	for _, builds := range [][2]sim.Game{{build(sim.Transient), build()}, {build(), build(sim.Transient)}} {
		g := orrerytest.Start(t, builds[0])
		lamp := g.World().Spawn(Glow{}, Health{1})
		sim.MutRes[Weather](g.World()).Wind = 9
		w := restart(t, g, builds[1])
		same(t, "glow and health", []bool{sim.Col[Glow](w).Has(lamp), sim.Col[Health](w).Has(lamp)}, []bool{false, true})
		same(t, "weather", sim.Res[Weather](w), Weather{2})
	}
}

func TestOnStartRunsOnlyForAWorldThatWasNotKept(t *testing.T) {
	for name, c := range map[string]struct {
		kind                     sim.Kind
		afterRestart, afterClose int // how often it has started
	}{
		"persistent":           {sim.Kind{Persistent: true}, 1, 1},
		"saved while it lasts": {sim.Kind{}, 1, 2},
		"unsaved":              {sim.Kind{Unsaved: true}, 2, 3},
	} {
		starts := 0
		c.kind.Handlers = []sim.Handler{sim.OnStart(func(w *sim.World) { starts++; w.Spawn(Health{}) })}
		g, _ := startKind(t, c.kind)
		w := restart(t, g, gameOf(c.kind))
		same(t, name+", after a restart", starts, c.afterRestart)
		w.Close("over")
		w = restart(t, g, gameOf(c.kind))
		same(t, name+", after closing", starts, c.afterClose)
		same(t, name+", entities", sim.Col[Health](w).Len(), 1)
	}
}

func TestBuildThatWouldDeletePersistentWorldsIsRefused(t *testing.T) {
	kept, passing := gameOf(sim.Kind{Persistent: true}), gameOf(sim.Kind{})
	g := orrerytest.Start(t, passing)
	g.Join("ann")
	rock := g.World().Spawn(Health{1})
	must(t, g.Restart(kept, 0))
	g.Run(2 * time.Second)
	mentions(t, verdict(g.Restart(passing, 0)), "saved as Persistent", "export")
	must(t, g.Restart(kept, 0))
	g.Join("bob")
	same(t, "the rock", g.World().Alive(rock), true)
}
