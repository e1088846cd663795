package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestTravellerTakesTheirTreeOnTheSameConnection(t *testing.T) {
	var left journal
	g := orrerytest.Start(t, towns(handlers(noteLeaves(&left)), sim.Kind{}))
	ann, w := g.Join("ann"), g.World()
	bag := w.Spawn()
	must(t, errors.Join(w.SetParent(bag, ann.Entity()), w.SetParent(w.Spawn(Health{7}), bag)))
	send(t, g, arena, ann)

	left.expect(t, "ann travelled")
	same(t, "swords left behind", sim.Col[Health](w).Len(), 0)
	there := ann.World()
	sword, _ := client.Get[Health](ann.View(), there.Children(there.Children(ann.Entity())[0])[0])
	same(t, "her world, connection and sword", []any{ann.View().World(), ann.Err(), sword}, []any{arena, nil, Health{7}})
}

func TestPartyStaysIfThereIsNoRoomForAll(t *testing.T) {
	var ran journal
	g := startRouted(t, towns(handlers(ran.travelFailures(), noteLeaves(&ran)), sim.Kind{MaxPlayers: 2}))
	admitted(t, g, loginTo(arena, "cy"))
	ann, bob := g.Join("ann"), g.Join("bob")
	send(t, g, arena, ann, bob)
	ran.expect(t, "2 set back: the world is full: the most players that it takes is 2")
	send(t, g, arena, bob)
	same(t, "worlds", kindsOf(ann, bob), []string{"town", "arena"})
}

func TestPartyComesBackIfOneOfThemIsRefused(t *testing.T) {
	for reason, want := range map[string]string{"not bob": "not bob", "": "refused"} {
		var ran journal
		g := orrerytest.Start(t, towns(handlers(ran.travelFailures()), handlers(ran.joins(), sim.OnAdmit(func(_ *sim.World, login sim.Login) error {
			if login.Player == "bob" {
				return errors.New(reason)
			}
			return nil
		}))))
		ann, bob := g.Join("ann"), g.Join("bob")
		self := ann.Entity()
		send(t, g, arena, ann, bob)
		ran.expect(t, "2 set back: "+want)
		same(t, "worlds", kindsOf(ann, bob), []string{"town", "town"})
		same(t, "her entity", ann.Entity(), self)
	}
}

func TestTravelThatCannotBeIsRefused(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, towns(handlers(ran.travelFailures()), sim.Kind{}))
	ann, w := g.Join("ann"), g.World()
	mentions(t, verdict(w.Travel(sim.WorldID{Kind: "moon"}, ann.Entity())), "moon")
	mentions(t, verdict(w.Travel(arena)), "empty")
	mentions(t, verdict(w.Travel(arena, ann.Entity(), w.Spawn())), "no longer here")
	send(t, g, town, ann)
	ran.expect(t, "1 set back: they are there already")
}

func TestCommandOnItsWayToTheOldWorldIsAnsweredAndNotCarriedOut(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, towns(handlers(ran.commands()), handlers(ran.commands())))
	ann := g.Join("ann")
	must(t, g.World().Travel(arena, ann.Entity()))
	g.Step(1)
	ann.SetStalled(true)
	early := ann.Send(Note{"early"})
	g.Step(3)
	late := ann.Send(Note{"late"})
	ann.Input(Throttle{5})
	g.Step(1)
	same(t, "input before she knows", sim.Col[Throttle](ann.World()).Get(ann.World().PlayerEntity("ann")), Throttle{})

	ann.SetStalled(false)
	must(t, ann.Command(Note{"now"}))
	same(t, "answers", []string{verdict(early.Err), verdict(late.Err)}, []string{leftVerdict, leftVerdict})
	same(t, "input that she still holds", sim.Col[Throttle](ann.World()).Get(ann.Entity()), Throttle{5})
	ran.expect(t, "now in arena")
}

func TestTravelDoesNotLengthenAGrace(t *testing.T) {
	var left journal
	g := orrerytest.Start(t, towns(sim.Kind{}, handlers(noteLeaves(&left))))
	ann := g.Join("ann")
	ann.Drop()
	g.Run(20 * time.Second)
	send(t, g, arena, ann)
	g.Run(10 * time.Second)
	left.expect(t, "ann dropped")
}

func TestTravellerArrivesOnceAndKnowsTheWayHomeWheneverTheServerStops(t *testing.T) {
	for ticks := range 4 {
		for _, stop := range []func(*orrerytest.Game, sim.Game, time.Duration) error{(*orrerytest.Game).Restart, (*orrerytest.Game).Crash} {
			game, north := towns(sim.Kind{}, sim.Kind{}), sim.WorldID{Kind: "town", Key: "north"}
			g := orrerytest.Start(t, game)
			ann := g.Join("ann")
			send(t, g, north, ann)
			must(t, ann.World().Travel(arena, ann.Entity()))
			g.Step(2 + ticks)
			must(t, stop(g, game, 0))
			must(t, ann.Reconnect())
			same(t, "her world", ann.View().World(), arena)
			ann.World().SendHome(ann.Entity())
			g.Run(time.Second)
			same(t, "her home", ann.View().World(), north)
		}
	}
}

func TestPlayerWithNoHomeGoesWhereRouteSays(t *testing.T) {
	var ran journal
	g, w := start(t, ran.joins(), noteLeaves(&ran))
	w.SendHome(g.Join("ann").Entity())
	g.Step(3)
	ran.expect(t, "ann joined", "ann travelled", "ann joined")
}
