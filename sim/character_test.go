package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// moveOut has a player leave, and restarts with another kind of world first, so that they next join that.
func moveOut(t *testing.T, g *orrerytest.Game, p *orrerytest.Player, game sim.Game, kind sim.Kind) *sim.World {
	t.Helper()
	p.Leave()
	return restart(t, g, elsewhere(game, kind))
}

// elsewhere makes another kind of world the first.
func elsewhere(game sim.Game, kind sim.Kind) sim.Game {
	kind.Name, kind.TickRate = "elsewhere", 10
	game.Worlds = append([]sim.Kind{kind}, game.Worlds...)
	return game
}

func TestCharacterReturnsWholeUnderTheSameIds(t *testing.T) {
	g, w := start(t)
	ann := g.Join("ann")
	self, bag, sword, dropped := ann.Entity(), w.Spawn(), w.Spawn(Health{7}), w.Spawn(Health{1})
	must(t, w.SetParent(bag, self))
	must(t, w.SetParent(sword, bag))
	must(t, w.SetParent(dropped, bag))
	ann.Input(Throttle{3})
	g.Run(time.Second)
	must(t, w.SetParent(dropped, 0))
	ann.Leave()
	g.Step(2)
	same(t, "alive while she is away", []bool{w.Alive(self), w.Alive(sword), w.Alive(dropped)}, []bool{false, false, true})

	w = restart(t, g, gameOf(sim.Kind{}))
	ann = g.Join("ann")
	same(t, "her entity", ann.Entity(), self)
	same(t, "in her bag", w.Children(bag), []sim.Entity{sword})
	same(t, "things with health", sim.Col[Health](w).Len(), 2)
	same(t, "her input", sim.Col[Throttle](w).Get(self), Throttle{})
	health, _ := client.Get[Health](ann.View(), sword)
	same(t, "the sword, as shown", health, Health{7})
}

func TestOnCreateRunsOnceAndOnLeaveIsSaved(t *testing.T) {
	var ran journal
	game := gameOf(sim.Kind{Handlers: []sim.Handler{
		sim.OnCreate(func(w *sim.World, e sim.Entity) { ran.add("create"); w.Add(e, Purse{10}) }),
		sim.OnJoin(func(w *sim.World, e sim.Entity) { ran.add("join", sim.Col[Purse](w).Get(e).Gold) }),
		sim.OnLeave(func(w *sim.World, e sim.Entity, _ sim.LeaveReason) { sim.Col[Purse](w).Mut(e).Gold++ }),
	}})
	g := orrerytest.Start(t, game)
	g.Join("ann").Leave()
	g.Join("ann")
	restart(t, g, game) // neither this nor a crash is a leaving
	g.Join("ann")
	must(t, g.Crash(game, 0))
	g.Join("ann").Leave()
	g.Join("ann")
	ran.expect(t, "create", "join 10", "join 11", "join 12")
}

func TestEntitiesTimesAndTimersAreRemappedInAnotherWorld(t *testing.T) {
	type Link struct {
		To    sim.Entity
		At    sim.Time
		Timer sim.Timer
	}
	type Links struct {
		Plain, Outside, Unset Link
		List                  sim.List[Link]
		Array                 [2]Link
		Maybe                 sim.Optional[Link]
	}
	var fired []Link
	kind := sim.Kind{Handlers: []sim.Handler{sim.OnTimer(func(w *sim.World, e sim.Entity, l Link) {
		fired = append(fired, l, Link{To: e, At: w.Now()})
	})}}
	game := gameWith(kind, sim.Component[Links]("links"), sim.Event[Link]("link"))
	g := orrerytest.Start(t, game)
	ann, w := g.Join("ann"), g.World()
	g.Run(20 * time.Second)
	outside := Link{To: w.Spawn(), Timer: sim.After(w, 0, time.Hour, Link{})}
	link := Link{To: w.Spawn(), At: w.Now().Add(5 * time.Second)}
	must(t, w.SetParent(link.To, ann.Entity()))
	link.Timer = sim.After(w, link.To, 5*time.Second, link)
	w.Add(ann.Entity(), Links{Plain: link, Outside: outside, List: sim.ListOf(link, outside), Array: [2]Link{1: link}, Maybe: sim.Some(link)})

	w = moveOut(t, g, ann, game, kind)
	for range 10 {
		w.Spawn()
	}
	timer := sim.After(w, 0, time.Hour, Link{})
	sim.After(w, 0, time.Hour, Link{})
	self := g.Join("ann").Entity()
	want := Link{To: w.Children(self)[0], At: w.Now().Add(4900 * time.Millisecond), Timer: timer + 2}
	got := sim.Col[Links](w).Get(self)
	same(t, "links", append(got.List.Slice(), got.Plain, got.Outside, got.Unset, got.Array[0], got.Array[1], got.Maybe.Or(Link{})),
		[]Link{want, {}, want, {}, {}, {}, want, want})
	g.Run(6 * time.Second)
	want.Timer = 0
	same(t, "the timer's event, then its entity and time", fired, []Link{want, want})
}

func TestTimeThatLandsOnTheStartOfAnotherWorldStaysSet(t *testing.T) {
	type Born struct{ At sim.Time }
	game := gameWith(sim.Kind{}, sim.Component[Born]("born"))
	g := orrerytest.Start(t, game)
	ann := g.Join("ann")
	g.World().Add(ann.Entity(), Born{g.World().Now()})
	g.Step(1) // she leaves two ticks old, and arrives in tick 2
	w := moveOut(t, g, ann, game, sim.Kind{})
	same(t, "born", sim.Col[Born](w).Get(g.Join("ann").Entity()).At, -1)
}

func TestCarriedTimerThatNothingHandlesIsReported(t *testing.T) {
	test, game := &lenient{TB: t}, gameOf(sim.Kind{Handlers: []sim.Handler{new(journal).timers()}})
	g := orrerytest.Start(test, game)
	ann := g.Join("ann")
	sim.After(g.World(), ann.Entity(), time.Second, Note{})
	moveOut(t, g, ann, game, sim.Kind{})
	g.Join("ann")
	g.Run(time.Second)
	same(t, "mistakes", len(test.mistakes), 1)
	mentions(t, test.mistakes[0], "Note", "sim.OnTimer")
}

func TestCharacterLeavesAnUnsavedWorldAsItEntered(t *testing.T) {
	game := gameOf(sim.Kind{})
	g := orrerytest.Start(t, game)
	ann := g.Join("ann")
	g.World().Add(ann.Entity(), Purse{5})
	w := moveOut(t, g, ann, game, sim.Kind{Unsaved: true})
	for range 2 {
		ann := g.Join("ann")
		same(t, "her purse", sim.Col[Purse](w).Get(ann.Entity()), Purse{5})
		w.Add(ann.Entity(), Purse{99})
		g.Run(2 * time.Second)
		ann.Leave()
	}
}
