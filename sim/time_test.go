package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// startTimed notes each timer that fires, with the world time. It returns at 100 ms.
func startTimed(t *testing.T) (*orrerytest.Game, *sim.World, *journal) {
	fired := &journal{}
	g, w := start(t, sim.OnTimer(func(w *sim.World, _ sim.Entity, n Note) { fired.add(n.Text, w.Now()) }))
	return g, w, fired
}

func TestTimersRoundUpToTicksAndFireInTheOrderSet(t *testing.T) {
	g, w, fired := startTimed(t)
	sim.After(w, 0, 201*time.Millisecond, Note{"late"})
	sim.After(w, 0, 200*time.Millisecond, Note{"first"})
	sim.After(w, 0, 101*time.Millisecond, Note{"second"})
	sim.After(w, 0, -time.Hour, Note{"soon"})
	sim.After(w, 0, 1<<63-1, Note{"never"})
	g.Run(time.Second)
	fired.expect(t, "soon 200", "first 300", "second 300", "late 400")
}

func TestDatedTimerNeverFiresBeforeItsDate(t *testing.T) {
	g, w, fired := startTimed(t)
	sim.At(w, 0, w.Date().Add(200*time.Millisecond+time.Microsecond), Note{"just after"})
	sim.At(w, 0, w.Date().Add(200*time.Millisecond), Note{"on the dot"})
	sim.At(w, 0, time.Time{}, Note{"long ago"})
	g.Run(time.Second)
	fired.expect(t, "long ago 200", "on the dot 300", "just after 400")
}

func TestCancelStopsATimerOnce(t *testing.T) {
	g, w, fired := startTimed(t)
	cancelled, kept := sim.After(w, 0, 0, Note{"cancelled"}), sim.After(w, 0, 0, Note{"kept"})
	same(t, "twice", []bool{w.Cancel(cancelled), w.Cancel(cancelled)}, []bool{true, false})
	g.Step(1)
	fired.expect(t, "kept 200")
	same(t, "one that has fired, and none", []bool{w.Cancel(kept), w.Cancel(0)}, []bool{false, false})
}

func TestTimersDieWithTheirEntityOrItsRoot(t *testing.T) {
	g, w, fired := startTimed(t)
	e := chain(t, w, 2)
	sim.After(w, e[0], 0, Note{"root"})
	sim.At(w, e[0], w.Date(), Note{"dated"})
	sim.After(w, e[1], 0, Note{"child"})
	sim.After(w, w.Spawn(), 0, Note{"other"})
	w.Destroy(e[0])
	same(t, "a timer on the dead", sim.After(w, e[0], 0, Note{"posthumous"}), 0)
	g.Step(2)
	fired.expect(t, "other 200")
}

func TestTimerThatSetsItselfAgainWaitsATick(t *testing.T) {
	var fired journal
	g, w := start(t, sim.OnTimer(func(w *sim.World, e sim.Entity, n Note) {
		fired.add(w.Tick(), w.Alive(e))
		sim.At(w, e, w.Date(), n)
	}))
	sim.After(w, w.Spawn(), 0, Note{})
	g.Step(2)
	fired.expect(t, "2 true", "3 true")
}

func TestPauseStopsTimeSystemsAndTimersButNotCommands(t *testing.T) {
	var ran journal
	g, w := startKind(t, sim.Kind{
		Systems: []sim.System{func(w *sim.World) { ran.add("system", w.Now()) }},
		Handlers: []sim.Handler{
			sim.OnTimer(func(_ *sim.World, _ sim.Entity, n Note) { ran.add(n.Text) }),
			sim.OnCommand(func(*sim.World, sim.Entity, Note) error { ran.add("command"); return nil }),
		},
	})
	sim.After(w, 0, 200*time.Millisecond, Note{"after"})
	sim.At(w, 0, w.Date().Add(200*time.Millisecond), Note{"at"})
	w.SetPaused(true)
	ann := g.Join("ann")
	must(t, ann.Command(Note{}))
	g.Run(time.Second)
	ran.expect(t, "system 100", "command")
	same(t, "the player's clock", ann.View().Now(), 100)

	w.SetPaused(false)
	g.Step(2)
	ran.expect(t, "at", "system 200", "after", "system 300")
	same(t, "the player's clock", ann.View().Now(), 300)
}

func TestFarTimeFromAClientNeverLooksNear(t *testing.T) {
	const wraps = sim.Time(1 << 64 / 1_000_000) // 0 ms, if it were taken as nanoseconds
	if ahead, behind := wraps.Sub(0), (-wraps).Sub(0); ahead < time.Hour || behind > -time.Hour {
		t.Errorf("585 years are %v ahead and %v behind", ahead, behind)
	}
	same(t, "an ordinary difference", sim.Time(100).Add(time.Second).Sub(300), 800*time.Millisecond)
}
