package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestTickRunsInboxThenTimersThenSystemsThenEvents(t *testing.T) {
	var ran journal
	g, w := startKind(t, sim.Kind{
		Systems: []sim.System{func(*sim.World) { ran.add("system 1") }, func(*sim.World) { ran.add("system 2") }},
		Handlers: []sim.Handler{
			sim.OnEvent(func(_ *sim.World, n Note) { ran.add("event", n.Text) }),
			sim.OnTimer(func(*sim.World, sim.Entity, Note) { ran.add("timer") }),
			sim.OnCommand(func(w *sim.World, _ sim.Entity, n Note) error { ran.add("command"); sim.Emit(w, n); return nil }),
			sim.OnJoin(func(*sim.World, sim.Entity) { ran.add("join") }),
			sim.OnLeave(func(*sim.World, sim.Entity, sim.LeaveReason) { ran.add("leave") }),
			sim.OnStart(func(*sim.World) { ran.add("start") }),
		},
	})
	ran.expect(t, "start", "system 1", "system 2")
	ann, bob := g.Join("ann"), g.Join("bob")
	ran = nil
	sim.After(w, 0, 0, Note{})
	ann.Send(Note{"hi"})
	bob.Leave()
	g.Join("cy")
	ran.expect(t, "leave", "join", "command", "timer", "system 1", "system 2", "event hi")
}

func TestEventsThatHandlersEmitFollowInTheSameTick(t *testing.T) {
	var ran journal
	g, w := start(t,
		sim.OnEvent(func(w *sim.World, n Note) {
			ran.add("first", n.Text)
			if n.Text == "a" {
				sim.Emit(w, Note{"c"})
			}
		}),
		sim.OnEvent(func(_ *sim.World, n Note) { ran.add("second", n.Text) }))
	sim.Emit(w, Note{"a"})
	sim.Emit(w, Note{"b"})
	g.Step(1)
	ran.expect(t, "first a", "second a", "first b", "second b", "first c", "second c")
	same(t, "for listeners", orrerytest.Events[Note](g), []Note{{"a"}, {"b"}, {"c"}})
	same(t, "a second look", orrerytest.Events[Note](g), nil)
}

func TestEachCommandSeesTheInputSentBeforeIt(t *testing.T) {
	var ran journal
	g, w := start(t, sim.OnCommand(func(w *sim.World, player sim.Entity, n Note) error {
		ran.add(n.Text, sim.Col[Throttle](w).Get(player).Level)
		return nil
	}))
	ann := g.Join("ann")
	ann.Send(Note{"neutral"})
	ann.Input(Throttle{1})
	ann.Input(Throttle{2})
	ann.Send(Note{"then"})
	ann.Input(Throttle{3})
	g.Step(1)
	ran.expect(t, "neutral 0", "then 2")
	g.Run(3 * time.Second)
	same(t, "the input that holds", sim.Col[Throttle](w).Get(ann.Entity()), Throttle{3})
}

func TestBurstOfCommandsIsSpreadOverTicksInOrder(t *testing.T) {
	var ran, want journal
	g, _ := start(t, sim.OnCommand(func(w *sim.World, _ sim.Entity, n Note) error { ran.add(n.Text, w.Tick()); return nil }))
	ann := g.Join("ann")
	for i := range 40 {
		ann.Send(Note{fmt.Sprint(i)})
		want.add(i, 3+i/16)
	}
	g.Step(5)
	ran.expect(t, want...)
}

func TestCommandIsAnsweredWithItsEffectsInViewOrWithItsError(t *testing.T) {
	g, _ := start(t, sim.OnCommand(func(w *sim.World, player sim.Entity, n Note) error {
		w.Add(player, Health{len(n.Text)})
		if n.Text != "please" {
			return errors.New(n.Text)
		}
		return nil
	}))
	ann := g.Join("ann")
	must(t, ann.Command(Note{"please"}))
	health, _ := client.Get[Health](ann.View(), ann.Entity())
	same(t, "health", health, Health{6})
	same(t, "an error", verdict(ann.Command(Note{"no"})), "rejected: no")
	same(t, "an empty error", verdict(ann.Command(Note{})), "rejected: refused")
	mentions(t, verdict(ann.Command(Note{"more than twenty characters"})), "text has 27 characters")
}

func TestCommandWithNoHandlerInThisWorldIsRejected(t *testing.T) {
	g, _ := start(t)
	same(t, "the answer", verdict(g.Join("ann").Command(Note{})), `rejected: there is no command "note" in this world`)
}
