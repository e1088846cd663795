package players_test

import (
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

func (c *client) rolledBack() bool { return c.enters[len(c.enters)-1].RolledBack }

// The rig's client fails the test if a Beat is missed or comes twice, for as long as its session is resumed.
func TestSessionOutlastsARestartWhetherItsClientOrItsWorldIsBackFirst(t *testing.T) {
	for _, late := range []string{"login", "opened hub"} {
		r := start(t)
		ann := r.join("ann", "hub")
		r.held["down"] = true
		ann.command(Mint{1})
		r.settle()
		r.restart()
		r.held = map[string]bool{late: true}
		ann.connect()
		r.settle()
		clear(r.held)
		r.settle()
		same(t, "answers", ann.answers, []wire.Code{""})
		same(t, "fresh starts", ann.starts, 1)
		same(t, "rolled back", ann.rolledBack(), false)
	}
}

func TestSessionOutlastsSeveralRestartsWithoutItsClient(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.held["down"] = true
	ann.command(Mint{1})
	for steps := range 5 {
		r.step(steps)
		r.restart()
	}
	clear(r.held)
	ann.connect()
	r.settle()
	same(t, "answers and fresh starts", []any{ann.answers, ann.starts}, []any{[]wire.Code{""}, 1})
}

func TestCommandThatCameAfterTheLastTickIsCarriedOutAfterTheRestart(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.held["commit hub"] = true
	r.directory.Stop()
	r.step(1)
	ann.command(Mint{1})
	r.step(1)
	clear(r.held)
	r.restart()
	ann.connect()
	r.settle()
	same(t, "answers and fresh starts", []any{ann.answers, ann.starts}, []any{[]wire.Code{""}, 1})
	same(t, "items", r.storedItems("ann"), []int{1})
}

func TestCrashBeforeTheFirstSaveAfterARestartRepeatsNothingAndIsARollback(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.restart()
	r.held["commit hub"] = true
	ann.connect()
	r.settle()
	r.crash()
	clear(r.held)
	ann.connect()
	r.settle()
	same(t, "fresh starts and rollback", []any{ann.starts, ann.rolledBack()}, []any{2, true})
}

func TestWorldThatFailsInAShutdownIsARollback(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.room("hub").fail()
	r.restart()
	ann.connect()
	r.settle()
	same(t, "rolled back", ann.rolledBack(), true)
}

func TestCommandForThePreviousWorldDoesNotRunInThePresentOneAfterARestart(t *testing.T) {
	for _, stop := range []func(*rig){(*rig).restart, (*rig).crash} {
		r := start(t)
		ann := r.join("ann", "hub")
		ann.command(Go{Kind: "cave"})
		r.step(1)
		r.held["up"] = true
		ann.command(Mint{1})
		r.settle()
		ann.command(Mint{2})
		same(t, "her world", ann.world(), "cave")
		stop(r)
		clear(r.held)
		ann.connect()
		r.settle()
		same(t, "answers", ann.answers, []wire.Code{"", wire.Left, ""})
		same(t, "items", r.storedItems("ann"), []int{2})
	}
}

func TestPlayerWhomAStopCatchesOnTheWayToAMatchArrivesWithItsTerms(t *testing.T) {
	for _, stop := range []func(*rig){(*rig).restart, (*rig).crash} {
		r := start(t)
		ann, bob := r.join("ann", "hub"), r.join("bob", "hub")
		r.held["opened duel"] = true
		ann.command(Wait{})
		bob.command(Wait{})
		r.settle()
		r.directory.Stop()
		clear(r.held)
		stop(r)
		r.settle()
		w := r.room("duel").sim()
		same(t, "terms", sim.Col[sim.Matched](w).Get(w.PlayerEntity("bob")), sim.Matched{Queue: "duel", Mode: "swords", Party: 1})
	}
}

func TestLastTickTakesALeaveAndTheCommandsBeforeIt(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	ann.command(Mint{1})
	ann.leave()
	r.step(1)
	r.restart()
	r.settle()
	same(t, "seats and items", []any{r.seats(), r.storedItems("ann")}, []any{0, []int{1}})
}

func TestGameIsToldOfATravelThatAShutdownCutShort(t *testing.T) {
	r := start(t)
	r.join("ann", "hub").command(Go{Kind: "cave"})
	r.held["follow"] = true
	r.step(2)
	r.directory.Stop()
	clear(r.held)
	r.restart()
	same(t, "setbacks", r.story.setbacks, []string{"the server is shutting down"})
}
