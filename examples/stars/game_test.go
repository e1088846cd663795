package main

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// stars returns a player's score, as they see it.
func stars(p *orrerytest.Player) int32 {
	score, _ := client.Get[Score](p.View(), p.Entity())
	return score.Stars
}

func moveStar(w *sim.World, to sim.Position) {
	for star := range sim.Join(sim.Col[Star](w)) {
		w.Add(star, to)
	}
}

func TestStarGoesToWhoeverReachesItFirst(t *testing.T) {
	g := orrerytest.Start(t, game)
	near, far := g.Join("near"), g.Join("far")
	w := g.World()
	moveStar(w, sim.Position{X: 300, Y: 300})
	w.Add(near.Entity(), sim.Position{X: 240, Y: 300})
	w.Add(far.Entity(), sim.Position{X: 370, Y: 300})

	near.Input(motion.Steering{X: 1})
	far.Input(motion.Steering{X: -1})
	g.Run(300 * time.Millisecond)

	if stars(near) != 1 || stars(far) != 0 {
		t.Errorf("the score is %d to %d, want 1 to 0", stars(near), stars(far))
	}
}

func TestBotFindsAStar(t *testing.T) {
	g := orrerytest.Start(t, game)
	robot := g.Join("robot")
	for range 300 { // ten seconds of play, which take no time here
		robot.Input(towardsStar(robot.View()))
		g.Step(1)
		if stars(robot) > 0 {
			return
		}
	}
	t.Error("it caught none")
}
