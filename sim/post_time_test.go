package sim_test

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// Offer is a plain event, and Bond a durable one.
type (
	Offer struct{ Until, Unset, Never sim.Time }
	Bond  Offer
)

func offerFor(w *sim.World, d time.Duration) Offer {
	return Offer{Until: w.Now().Add(d), Never: math.MaxInt64}
}

// exchange starts a game whose town has run for a minute, and whose worlds note what is left of each offer.
func exchange(t *testing.T, ran *journal) (*orrerytest.Game, sim.Game) {
	note := func(w *sim.World, how string, o Offer) {
		ran.add(how, o.Until.Sub(w.Now()).Round(time.Second), o.Unset, o.Never > w.Now().Add(1e6*time.Hour))
	}
	kind := handlers(
		sim.OnPost(func(w *sim.World, _ sim.Entity, o Offer) { note(w, "plain", o) }),
		sim.OnPost(func(w *sim.World, _ sim.Entity, b Bond) { note(w, "durable", Offer(b)) }),
		sim.OnReturn(func(w *sim.World, _ sim.Entity, b Bond, _ sim.Undelivered) { note(w, "returned", Offer(b)) }),
		sim.OnRequest(func(w *sim.World, o Offer) (Offer, error) {
			note(w, "request", o)
			return offerFor(w, 7*time.Second), nil
		}),
		sim.OnReply(func(w *sim.World, _ sim.Entity, _, o Offer, _ error) { note(w, "reply", o) }),
	)
	game := towns(kind, kind)
	game.Types = append(game.Types, sim.Event[Offer]("offer"), sim.Event[Bond]("bond", sim.Durable))
	g := startAwake(t, game)
	g.Run(time.Minute)
	return g, game
}

func TestTimeInAPostOrARequestKeepsItsDistanceFromNow(t *testing.T) {
	var ran journal
	g, _ := exchange(t, &ran)
	w := g.World()
	sim.Post(w, arena, offerFor(w, 30*time.Second))
	g.Step(3)
	sim.Post(w, arena, Bond(offerFor(w, 20*time.Second)))
	g.Step(3)
	sim.RequestOf(w, arena, 0, time.Second, offerFor(w, 10*time.Second))
	g.Step(4)
	sim.PostTo(w, "nobody", Bond(offerFor(w, 5*time.Second)))
	g.Step(3)
	ran.expect(t, "plain 30s 0 true", "durable 20s 0 true", "request 10s 0 true", "reply 7s 0 true", "returned 5s 0 true")
}

func TestStoredPostsTimeRunsOnOnlyInTheWorldThatSentIt(t *testing.T) {
	var ran journal
	g, game := exchange(t, &ran)
	ann, bob := g.Join("ann"), g.Join("bob")
	send(t, g, arena, bob)
	ann.Leave()
	sim.PostTo(bob.World(), "ann", Bond(offerFor(bob.World(), 30*time.Second)))
	g.Step(2)
	sim.PostTo(g.World(), "ann", Bond(offerFor(g.World(), 30*time.Second)))
	g.Run(10 * time.Second)
	restart(t, g, game)
	g.Join("ann")
	g.Step(1)
	ran.expect(t, "durable 30s 0 true", "durable 20s 0 true")
}
