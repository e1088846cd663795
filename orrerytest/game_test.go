package orrerytest_test

import (
	"context"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type (
	Ping struct{}
	Pong struct{}
)

var game = sim.Game{
	Name:  "test",
	Types: []sim.Type{sim.Command[Ping]("ping"), sim.Message[Ping]("ping"), sim.Message[Pong]("pong")},
	Worlds: []sim.Kind{
		{Name: "hub", Handlers: []sim.Handler{sim.OnCommand(func(*sim.World, sim.Entity, Ping) error { return nil })}},
		{Name: "match", TickRate: 4},
	},
}

func TestOptionsChooseTheWorldAndItsDate(t *testing.T) {
	id, date := sim.WorldID{Kind: "match", Key: "final"}, time.Date(2040, 5, 6, 7, 0, 0, 0, time.UTC)
	g := orrerytest.StartWith(t, game, orrerytest.Options{World: id, Date: date, KeepAwake: true})
	g.Run(900 * time.Millisecond)
	if got := g.World().Date().Sub(date); got != time.Second {
		t.Errorf("%v have passed, want four whole ticks", got)
	}
	if got := g.Join("ann").View().World(); got != id {
		t.Errorf("the player is in %v", got)
	}
}

func TestReadingOneTypeOfMessageLeavesTheOthers(t *testing.T) {
	g := orrerytest.Start(t, game)
	ann := g.Join("ann")
	sim.Broadcast(g.World(), Ping{})
	sim.Broadcast(g.World(), Pong{})
	g.Step(1)
	got := [3]int{len(orrerytest.Messages[Ping](ann)), len(orrerytest.Messages[Ping](ann)), len(orrerytest.Messages[Pong](ann))}
	if got != [3]int{1, 0, 1} {
		t.Errorf("pings, pings again and pongs: %v", got)
	}
}

func TestCommandThatCanGetNoAnswerReturnsAnErrorInsteadOfHanging(t *testing.T) {
	for name, cut := range map[string]func(*orrerytest.Game, *orrerytest.Player){
		"stalled": func(_ *orrerytest.Game, p *orrerytest.Player) { p.SetStalled(true) },
		"left":    func(_ *orrerytest.Game, p *orrerytest.Player) { p.Leave() },
		"closed":  func(g *orrerytest.Game, _ *orrerytest.Player) { g.World().Close(""); g.Step(1) },
	} {
		g := orrerytest.Start(t, game)
		ann := g.Join("ann")
		cut(g, ann)
		if ann.Command(Ping{}) == nil {
			t.Errorf("%s: the command succeeded", name)
		}
	}
}

func TestOtherWorldsTickAtTheirOwnRates(t *testing.T) {
	for first, other := range map[string]string{"hub": "match", "match": "hub"} {
		g := orrerytest.StartWith(t, game, orrerytest.Options{
			World: sim.WorldID{Kind: first},
			Route: func(context.Context, sim.Login) (sim.WorldID, error) { return sim.WorldID{Kind: other}, nil },
		})
		w := g.Join("ann").World()
		before := w.Now()
		g.Run(3 * time.Second)
		if got := w.Now().Sub(before); got != 3*time.Second || w != g.Find(sim.WorldID{Kind: other}) {
			t.Errorf("%v have passed in %v", got, w.ID())
		}
	}
}

func TestTimerWaitsInAnEmptyWorldAsOnAServer(t *testing.T) {
	for _, unsaved := range []bool{false, true} {
		for _, keepAwake := range []bool{false, true} {
			fired := false
			rules := sim.Game{
				Name:  "clock",
				Types: []sim.Type{sim.Event[Ping]("ping")},
				Worlds: []sim.Kind{{Name: "room", Unsaved: unsaved, Handlers: []sim.Handler{
					sim.OnStart(func(w *sim.World) { sim.After(w, 0, time.Minute, Ping{}) }),
					sim.OnTimer(func(*sim.World, sim.Entity, Ping) { fired = true }),
				}}},
			}
			g := orrerytest.StartWith(t, rules, orrerytest.Options{KeepAwake: keepAwake})
			g.Join("ann").Leave()
			g.Run(2 * time.Minute)
			if fired != keepAwake {
				t.Errorf("Unsaved %v, KeepAwake %v: fired is %v with nobody there", unsaved, keepAwake, fired)
			}
			g.Join("bob")
			g.Run(time.Minute)
			if !fired {
				t.Errorf("Unsaved %v: the timer did not fire once a player was back", unsaved)
			}
		}
	}
}

func TestIdleWorldWakesForWhatTheTestDoesToIt(t *testing.T) {
	rules := sim.Game{Name: "idle", Types: []sim.Type{sim.Event[Ping]("ping")}, Worlds: []sim.Kind{{Name: "room", Unsaved: true}}}
	g := orrerytest.Start(t, rules)
	for what, c := range map[string]struct {
		do    func(w *sim.World)
		ticks uint64
	}{
		"reading":  {func(w *sim.World) { w.Players() }, 0},
		"spawning": {func(w *sim.World) { w.Spawn() }, 1},
		"emitting": {func(w *sim.World) { sim.Emit(w, Ping{}) }, 1},
	} {
		before := g.World().Tick()
		c.do(g.World())
		g.Step(5)
		if got := g.World().Tick() - before; got != c.ticks {
			t.Errorf("%s was followed by %d ticks, want %d", what, got, c.ticks)
		}
	}
}
