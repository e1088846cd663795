package rules

import "github.com/orrery/orrery/sim"

// Each level of depth adds this much, in percent.
const (
	hpPerLevel     = 35
	damagePerLevel = 25
	goldPerLevel   = 50
)

// Streak counts a player's escapes since they last fell. Each takes their next run a level deeper.
type Streak struct{ Escapes int }

var depthTypes = sim.Component[Streak]("streak", sim.OwnerOnly)

// deepened raises a figure to suit the run's depth. Outside a run that is 0.
func deepened(w *sim.World, figure, percentPerLevel int) int {
	return figure + figure*percentPerLevel*sim.Res[Run](w).Depth/100
}

func fullHealth(w *sim.World, kind MonsterKind) Health {
	hp := deepened(w, bestiary[kind].hp, hpPerLevel)
	return Health{HP: hp, Max: hp}
}

// setDepth goes by the party's shortest streak, so that no newcomer is dragged down by a veteran.
func setDepth(w *sim.World, party []sim.Entity) {
	streaks, monsters := sim.Col[Streak](w), sim.Col[Monster](w)
	depth := streaks.Get(party[0]).Escapes
	for _, player := range party {
		depth = min(depth, streaks.Get(player).Escapes)
	}
	sim.MutRes[Run](w).Depth = depth
	for e := range sim.Join(monsters) {
		w.Add(e, fullHealth(w, monsters.Get(e).Kind))
	}
}
