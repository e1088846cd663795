package main

import "github.com/orrery/orrery/sim"

const starsToWin = 5

// Round counts the rounds of a world.
type Round struct {
	Number int32 `orrery:"default=1"`
}

// Won tells everyone who took a round.
type Won struct{ Player sim.Entity }

func endRound(w *sim.World) {
	scores := sim.Col[Score](w)
	for player := range sim.Join(scores) {
		if scores.Get(player).Stars < starsToWin {
			continue
		}
		sim.Broadcast(w, Won{Player: player})
		sim.MutRes[Round](w).Number++
		for everyone := range sim.Join(scores) {
			scores.Set(everyone, Score{})
		}
	}
}
