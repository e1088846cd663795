package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestPlayerComesBackToTheSameEntityAndMissesNoMessage(t *testing.T) {
	var ran journal
	g, w := start(t, ran.joins(), noteLeaves(&ran))
	ann := g.Join("ann")
	self := ann.Entity()
	ann.Input(Throttle{4})
	sim.Broadcast(w, Note{"heard"})
	g.Step(1)
	ann.SetStalled(true)
	sim.Broadcast(w, Note{"unsent"})
	g.Step(1)
	ann.Drop()
	sim.Broadcast(w, Note{"while away"})
	g.Run(29 * time.Second)
	same(t, "connected, and input", []any{w.Connected(self), sim.Col[Throttle](w).Get(self)}, []any{false, Throttle{}})

	must(t, ann.Reconnect())
	same(t, "connected, and input", []any{w.Connected(self), sim.Col[Throttle](w).Get(self)}, []any{true, Throttle{4}})
	same(t, "entity", ann.Entity(), self)
	same(t, "messages", heard(ann), []string{"heard", "unsent", "while away"})
	g.Run(time.Minute)
	ran.expect(t, "ann joined")
}

func TestCommandsAcrossADropAreEachCarriedOutOnceAndAnswered(t *testing.T) {
	var ran journal
	g, _ := start(t, ran.commands())
	ann := g.Join("ann")
	ann.SetStalled(true)
	taken := ann.Send(Note{"taken"})
	g.Step(1)
	ann.Drop()
	unsent := ann.Send(Note{"unsent"})
	must(t, ann.Reconnect())
	ran.expect(t, "taken in yard", "unsent in yard")
	same(t, "results", []orrerytest.Result{*taken, *unsent}, []orrerytest.Result{{Done: true}, {Done: true}})
}

func TestPlayerWhoComesBackTooLateJoinsAnewAndTheirCommandIsNotCarriedOut(t *testing.T) {
	for _, grace := range []time.Duration{-1, time.Second} {
		var ran journal
		g, _ := startKind(t, sim.Kind{Grace: grace, Handlers: []sim.Handler{ran.joins(), noteLeaves(&ran), ran.commands()}})
		ann := g.Join("ann")
		ann.Drop()
		late := ann.Send(Note{"late"})
		g.Run(max(grace, 0) + 200*time.Millisecond)
		must(t, ann.Reconnect())
		g.Step(1)
		ran.expect(t, "ann joined", "ann dropped", "ann joined")
		same(t, "its answer, and a rollback", []any{verdict(late.Err), ann.View().RolledBack()}, []any{leftVerdict, false})
	}
}
