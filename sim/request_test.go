package sim_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// Ask is a request, and Price its reply.
type (
	Ask   struct{ Item string }
	Price struct{ Gold int }
)

func quote(_ context.Context, _ sim.WorldID, a Ask) (Price, error) {
	if a.Item == "" {
		return Price{}, errors.New("of what?")
	}
	return Price{len(a.Item)}, nil
}

// market is a game whose town asks, and whose arena answers.
func market(ran *journal) sim.Game {
	game := towns(
		handlers(sim.OnReply(func(_ *sim.World, _ sim.Entity, a Ask, p Price, err error) { ran.add(a.Item, p.Gold, err) })),
		handlers(sim.OnRequest(func(w *sim.World, a Ask) (Price, error) { return quote(context.Background(), w.ID(), a) })),
	)
	game.Types = append(game.Types, sim.Event[Ask]("ask"), sim.Event[Price]("price"))
	return game
}

func TestRequestGetsItsReplyOrItsErrorOnce(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, market(&ran))
	orrerytest.Answer(g, quote)
	sim.Request(g.World(), 0, time.Second, Ask{"axe"})
	sim.Request(g.World(), 0, time.Second, Ask{})
	g.Run(2 * time.Second)
	ran.expect(t, "axe 3 <nil>", "0 of what?")
}

func TestRequestTimesOutOnceEvenInAPause(t *testing.T) {
	for _, paused := range []bool{false, true} {
		var ran journal
		g := orrerytest.Start(t, market(&ran))
		g.World().SetPaused(paused)
		sim.Request(g.World(), 0, time.Second, Ask{"axe"})
		g.Step(9)
		ran.expect(t)
		g.Step(3)
		orrerytest.Answer(g, quote)
		g.Step(3)
		ran.expect(t, "axe 0 "+sim.ErrTimeout.Error())
	}
}

func TestRequestThatIsPendingAtARestartTimesOut(t *testing.T) {
	var ran journal
	g := startAwake(t, market(&ran))
	sim.Request(g.World(), 0, 5*time.Second, Ask{"axe"})
	restart(t, g, market(&ran))
	orrerytest.Answer(g, quote)
	g.Run(10 * time.Second)
	ran.expect(t, "axe 0 "+sim.ErrTimeout.Error())
}

func TestCancelledRequestAndThatOfADeadEntityHaveNoReply(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, market(&ran))
	w := g.World()
	asker := w.Spawn()
	sim.Request(w, asker, time.Second, Ask{"axe"})
	timer := sim.Request(w, 0, time.Second, Ask{"bow"})
	g.Step(1)
	w.Destroy(asker)
	w.Cancel(timer)
	orrerytest.Answer(g, quote)
	g.Run(2 * time.Second)
	ran.expect(t)
}

func TestAnotherWorldIsOpenedToAnswer(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, market(&ran))
	sim.RequestOf(g.World(), arena, 0, time.Second, Ask{"sword"})
	sim.RequestOf(g.World(), arena, 0, time.Second, Ask{})
	sim.RequestOf(g.World(), town, 0, time.Second, Ask{"axe"})
	g.Run(2 * time.Second)
	ran.expect(t, `axe 0 worlds of the kind "town" have no sim.OnRequest for sim_test.Ask`, "sword 5 <nil>", "0 of what?")
}
