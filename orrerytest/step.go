package orrerytest

import (
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/room"
)

// Step lets the time of that many ticks of [Options.World] pass, and runs each world's ticks that fall in it.
//
// As on a server, a world that is paused or has nobody in it goes idle once it has saved. It then has no ticks,
// and its timers wait, until a player, a post or a request comes, or the test changes it. See
// [Options.KeepAwake].
func (g *Game) Step(ticks int) {
	g.t.Helper()
	if g.server == nil {
		return
	}
	g.wakeChanged()
	for range ticks {
		g.step()
	}
	g.noteIdle()
}

// Run is Step for a length of time, rounded up to whole ticks.
func (g *Game) Run(d time.Duration) {
	g.t.Helper()
	g.Step(int(g.main.World().TicksIn(d)))
}

func (g *Game) step() {
	g.t.Helper()
	g.server.Sweep()
	if g.now().Sub(g.lastMatch) >= matchmaking.Period {
		g.lastMatch = g.now()
		g.server.Matchmaker.Round()
	}
	g.settle()
	g.keepAwake()
	g.executor.Advance(g.clock.after(1), func() {
		g.settle()
		g.keepAwake()
	})
	g.clock.ticks++
	for _, c := range slices.Clone(g.connections) {
		c.heartbeat()
	}
	g.settle()
}

// settle does all that takes no time: the server's tasks, the answers to requests, and the clients' reading.
func (g *Game) settle() {
	for busy := true; busy; {
		g.executor.RunTasks()
		g.answerRequests()
		busy = false
		for _, c := range slices.Clone(g.connections) {
			busy = c.read() || busy
		}
	}
}

func (g *Game) keepAwake() {
	if g.options.KeepAwake {
		for _, r := range g.running() {
			r.Run.Inbox.Nudge()
		}
	}
}

// noteIdle remembers the state of the idle worlds, for wakeChanged.
func (g *Game) noteIdle() {
	g.t.Helper()
	idle := map[*room.Room]idleState{}
	for _, r := range g.running() {
		if !r.MayIdle() || g.options.KeepAwake {
			continue
		}
		state, known := g.idle[r]
		if !known || state.tick != r.World().Tick() {
			state = idleState{r.World().Tick(), r.World().HashWithPending()}
		}
		idle[r] = state
	}
	g.idle = idle

	// A test's log is shown when it fails. A benchmark's is always shown, and so gets no hint.
	test, isTest := g.t.(*testing.T)
	if isTest && !g.toldIdle && g.main.Run.Inbox.Idle() && len(g.World().Players()) == 0 {
		g.toldIdle = true
		test.Logf("%s has nobody in it, and so has stopped ticking, as on a server; "+
			"to step it all the same, set orrerytest.Options.KeepAwake", g.mainID)
	}
}

// idleState is an idle world as Step left it.
type idleState struct{ tick, hash uint64 }

// wakeChanged wakes the idle worlds that the test has changed, so that they show and save the change.
func (g *Game) wakeChanged() {
	for r, state := range g.idle {
		if r.World().HashWithPending() != state.hash {
			r.Run.Inbox.Nudge()
		}
	}
}
