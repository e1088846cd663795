package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// midMatch has ann in a match whose joins, leaves and commands are noted.
func midMatch(t *testing.T, ran *journal) (*orrerytest.Game, sim.Game, *orrerytest.Player) {
	t.Helper()
	game := towns(sim.Kind{}, handlers(ran.joins(), noteLeaves(ran), ran.commands()), sim.Queue{Min: 1})
	g := orrerytest.Start(t, game)
	ann := queue(t, g, sim.Ticket{Mode: "swords"}, "ann")[0]
	g.Run(2 * time.Second)
	ran.expect(t, "ann joined")
	return g, game, ann
}

func TestMatchGoesOnAfterARestartAndIsRolledBackOnlyByACrash(t *testing.T) {
	for _, crash := range []bool{false, true} {
		var ran journal
		g, game, ann := midMatch(t, &ran)
		match, self := ann.View().World(), ann.Entity()
		ann.World().Add(self, Purse{5})
		stop, want := g.Restart, Purse{5}
		if crash {
			stop, want = g.Crash, Purse{}
		}
		must(t, stop(game, time.Hour))
		waiting := ann.Send(Note{"waiting"})
		must(t, ann.Reconnect())

		w := ann.World()
		same(t, "world, entity and rollback", []any{ann.View().World(), ann.Entity(), ann.View().RolledBack()}, []any{match, self, crash})
		same(t, "purse and mode", []any{sim.Col[Purse](w).Get(self), sim.Col[sim.Matched](w).Get(self).Mode}, []any{want, "swords"})
		same(t, "the command's result", *waiting, orrerytest.Result{Done: true})
		ran.expect(t, "waiting in arena")
		sim.Finish(w, Outcome{})
		g.Run(time.Second)
		same(t, "her home", ann.View().World(), town)
	}
}

func TestRestartAfterACrashDoesNotHideTheRollback(t *testing.T) {
	g, game, ann := midMatch(t, new(journal))
	must(t, g.Crash(game, 0))
	for _, want := range []bool{true, false} {
		restart(t, g, game)
		must(t, ann.Reconnect())
		same(t, "rolled back", ann.View().RolledBack(), want)
	}
}

func TestRestartAnswersWhatItTookFromThoseWhoAreThere(t *testing.T) {
	var ran journal
	g, game, ann := midMatch(t, &ran)
	last := ann.Send(Note{"last"})
	sim.Broadcast(ann.World(), Note{"bye"})
	restart(t, g, game)
	same(t, "result, goodbye and messages", []any{*last, verdict(ann.Err()), heard(ann)},
		[]any{orrerytest.Result{Done: true}, "shutdown: the server is shutting down", []string{"bye"}})
	must(t, ann.Reconnect())
	ran.expect(t, "last in arena")
}

func TestAbsentClientHearsAllAfterARestartIntoABuildWithOtherNumbers(t *testing.T) {
	type (
		Added   struct{ Count int }
		Dropped struct{ Count int }
	)
	var ran journal
	game := towns(handlers(ran.commands()), sim.Kind{})
	before, after := game, game
	before.Types = append([]sim.Type{sim.Message[Dropped]("dropped"), sim.Message[Added]("changed")}, game.Types...)
	after.Types = append([]sim.Type{sim.Message[struct{ Text string }]("changed")}, game.Types...)
	g := orrerytest.Start(t, game)
	ann := g.Join("ann") // whose client has none of the three
	restart(t, g, before)
	must(t, ann.Reconnect())

	taken := ann.Send(Note{"taken"})
	ann.Drop()
	sim.Broadcast(ann.World(), Note{"before"})
	sim.Broadcast(ann.World(), Dropped{1})
	sim.Broadcast(ann.World(), Added{2})
	sim.Broadcast(restart(t, g, after), Note{"after"})
	for range 2 { // the second time shows that both ends have the same count
		g.Step(1)
		ann.Drop()
		must(t, ann.Reconnect())
		sim.Broadcast(ann.World(), Note{"back"})
	}
	g.Step(1)
	same(t, "result and messages", []any{*taken, heard(ann)}, []any{orrerytest.Result{Done: true}, []string{"before", "after", "back", "back"}})
	ran.expect(t, "taken in town")
}

func TestGraceStartsAgainWithTheServerAndThenTheMatchEnds(t *testing.T) {
	var ran journal
	g, game, _ := midMatch(t, &ran)
	must(t, g.Restart(game, time.Hour))
	g.Run(29 * time.Second)
	ran.expect(t)
	g.Run(12 * time.Second)
	ran.expect(t, "ann dropped")
	restart(t, g, game)
	same(t, "worlds", len(g.Worlds()), 1)
}

func TestUnsavedWorldSeesItsPlayersOffAtARestart(t *testing.T) {
	var left journal
	game := towns(sim.Kind{}, sim.Kind{Unsaved: true, Handlers: []sim.Handler{noteLeaves(&left)}})
	g := orrerytest.Start(t, game)
	ann := g.Join("ann")
	send(t, g, arena, ann)
	restart(t, g, game)
	must(t, ann.Reconnect())
	left.expect(t, "ann stopped")
	same(t, "her world", ann.View().World(), town)
}
