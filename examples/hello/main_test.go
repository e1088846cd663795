package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// bareMeadow starts the game and clears its coins, so that a test can place its own.
func bareMeadow(t *testing.T) (*orrerytest.Game, *sim.World) {
	g := orrerytest.Start(t, game)
	w := g.World()
	for coin := range sim.Join(sim.Col[Coin](w)) {
		w.Destroy(coin)
	}
	return g, w
}

func TestCoinGoesToWhoeverReachesItFirst(t *testing.T) {
	g, w := bareMeadow(t)
	near, far := g.Join("near"), g.Join("far")
	coin := w.Spawn(sim.Position{X: 300, Y: 300}, Coin{}, motion.Round(8), motion.Sensor{})
	w.Add(near.Entity(), sim.Position{X: 250, Y: 300})
	w.Add(far.Entity(), sim.Position{X: 352, Y: 300})

	near.Input(motion.Steering{X: 1})
	far.Input(motion.Steering{X: -1})
	g.Run(200 * time.Millisecond)

	view := far.View()
	won, _ := client.Get[Score](view, near.Entity())
	lost, _ := client.Get[Score](view, far.Entity())
	if won.Coins != 1 || lost.Coins != 0 || view.Has(coin) {
		t.Errorf("the score is %d to %d, and the coin is in view: %v", won.Coins, lost.Coins, view.Has(coin))
	}
	if coins := sim.Col[Coin](w).Len(); coins != 1 {
		t.Errorf("%d coins took its place, want 1", coins)
	}
}

func TestScoreAndCoinsOutlastLeavingAndARestart(t *testing.T) {
	g, w := bareMeadow(t)
	ann := g.Join("ann")
	w.Spawn(sim.Col[sim.Position](w).Get(ann.Entity()), Coin{}, motion.Round(8), motion.Sensor{})
	g.Step(2)
	ann.Leave()
	g.Run(time.Minute)
	if err := g.Restart(game, time.Hour); err != nil {
		t.Fatal(err)
	}

	ann = g.Join("ann")
	score, _ := client.Get[Score](ann.View(), ann.Entity())
	if coins := sim.Col[Coin](g.World()).Len(); score.Coins != 1 || coins != 1 {
		t.Errorf("she has %d and the meadow %d, want 1 each", score.Coins, coins)
	}
}

func TestNewcomerSeesTwentyCoins(t *testing.T) {
	coins := 0
	for range client.All[Coin](orrerytest.Start(t, game).Join("ann").View()) {
		coins++
	}
	if coins != 20 {
		t.Errorf("she sees %d", coins)
	}
}

func TestFenceKeepsPlayersIn(t *testing.T) {
	g, _ := bareMeadow(t)
	ann := g.Join("ann")
	ann.Input(motion.Steering{X: 1, Y: 1})
	g.Run(10 * time.Second)

	if at, _ := client.Get[sim.Position](ann.View(), ann.Entity()); at != (sim.Position{X: width - 14, Y: height - 14}) {
		t.Errorf("she is at %v, want the far corner", at)
	}
}

func TestShoutIsHeardUnlessItIsEmpty(t *testing.T) {
	g := orrerytest.Start(t, game)
	ann, bob := g.Join("ann"), g.Join("bob")

	if err := ann.Command(Shout{Text: "  "}); err == nil {
		t.Error("an empty shout was taken")
	}
	if err := ann.Command(Shout{Text: "hello"}); err != nil {
		t.Fatal(err)
	}

	heard := orrerytest.Messages[Shout](bob)
	if len(heard) != 1 || heard[0].From != ann.Entity() || heard[0].Value.Text != "hello" {
		t.Errorf("bob heard %v", heard)
	}
}

func TestSameMovesGiveTheSameWorld(t *testing.T) {
	play := func() uint64 {
		g := orrerytest.StartWith(t, game, orrerytest.Options{Seed: 7})
		g.Join("ann").Input(motion.Steering{X: 1, Y: 0.3})
		g.Run(5 * time.Second)
		return g.Hash()
	}
	if first, second := play(), play(); first != second {
		t.Error("two runs differ")
	}
}
