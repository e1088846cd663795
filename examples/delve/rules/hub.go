package rules

import (
	"slices"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// hub is the town where everyone arrives. The 41st player gets another copy of it.
func hub(level *Level) sim.Kind {
	return sim.Kind{
		Name: HubKind, TickRate: 30, MaxPlayers: 40, Copies: true, Persistent: true, SeeAll: true, Map: level.walls,
		Systems: []sim.System{motion.Steer, motion.Move, fade},
		Handlers: slices.Concat(everywhere, []sim.Handler{
			sim.OnStart(level.furnish),
			sim.OnStart(subscribeToBoard),
			sim.OnJoin(func(w *sim.World, player sim.Entity) { arrive(w, player, level.start) }),
			sim.OnTimer(stroll),
			sim.OnPost(showBoard),
		}),
	}
}
