package rules

import (
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const (
	runLasts     = 5 * time.Minute
	lastLook     = 3 * time.Second // at the dungeon, before everyone goes home
	stairsRadius = 14
)

// judge is the system with the rules of a run: when it begins, who is out, and when it is over.
func judge(w *sim.World) {
	run, delvers := sim.Res[Run](w), sim.Col[Delver](w)
	if run.Stage == Gathering {
		beginRun(w)
	}
	if run.Stage == Gathering || run.Stage == Over {
		return
	}
	stillIn := false
	for player := range sim.Join(delvers, sim.Col[Purse](w), sim.Col[Health](w)) {
		switch {
		case run.Stage == Fleeing && onStairs(w, player):
			retire(w, player, Escaped)
		case w.Now() >= run.Deadline:
			retire(w, player, Fallen)
		default:
			stillIn = true
		}
	}
	if !stillIn {
		endRun(w)
	}
}

// beginRun waits for the players, who all join in one tick.
func beginRun(w *sim.World) {
	players := w.Players()
	if len(players) == 0 {
		return
	}
	if len(players) == 1 {
		spawnPartner(w, players[0])
	}
	run := Run{Stage: Seeking, Began: w.Now(), Deadline: w.Now().Add(runLasts)}
	for hero := range sim.Join(sim.Col[Delver](w)) {
		run.Result.Names = run.Result.Names.Append(nameOf(w, hero))
	}
	*sim.MutRes[Run](w) = run
	setDepth(w, players)
}

func onStairs(w *sim.World, hero sim.Entity) bool {
	for _, stairs := range fixturesByKind.Find(w, Stairs) {
		if w.Position(hero).Distance(w.Position(stairs)) <= stairsRadius {
			return true
		}
	}
	return false
}

// retire takes a hero out of the run, with their loot or without, and has them watch whoever is left.
func retire(w *sim.World, hero sim.Entity, fate Fate) {
	if able(w, hero) != nil {
		return
	}
	sim.Col[Health](w).Remove(hero)
	sim.Col[motion.Body](w).Remove(hero)
	w.Add(hero, motion.Speed{})
	if fate == Fallen {
		forfeit(w, hero)
		sim.Col[Streak](w).Remove(hero)
	}
	delver, result := sim.Col[Delver](w).Mut(hero), &sim.MutRes[Run](w).Result
	delver.Fate = fate
	if fate == Escaped {
		sim.Col[Purse](w).Mut(hero).Gold += delver.Gold
		w.Add(hero, Streak{sim.Col[Streak](w).Get(hero).Escapes + 1})
		result.Escaped, result.Gold = true, result.Gold+delver.Gold
	}
	for other := range sim.Join(sim.Col[Delver](w), sim.Col[Health](w)) {
		w.Add(hero, sim.Watching{Target: other})
	}
}

// desert runs for one who quits, or whose 30 s to come back have run out. After the run it changes nothing.
func desert(w *sim.World, player sim.Entity, _ sim.LeaveReason) { retire(w, player, Fallen) }

// endRun posts the result at once, so that the board has it even if nobody stays for the curtain.
func endRun(w *sim.World) {
	run, delvers := sim.MutRes[Run](w), sim.Col[Delver](w)
	run.Stage, run.Result.Seconds = Over, int(w.Now().Sub(run.Began)/time.Second)
	for hero := range sim.Join(delvers) {
		run.Result.Kills += delvers.Get(hero).Kills
	}
	sim.Post(w, theLedger, run.Result)
	sim.After(w, 0, lastLook, curtain{})
}

func finish(w *sim.World, _ sim.Entity, _ curtain) { sim.Finish(w, sim.Res[Run](w).Result) }
