// Package rules is all that happens in Delve. Start at [Game], and then read hub.go, run.go or wilds.go.
package rules

import (
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// The kinds of world.
const (
	HubKind    = "hub"
	RunKind    = "run"
	WildsKind  = "wilds"
	ledgerKind = "ledger"
)

// Game returns the rules, played on the given maps.
func Game(maps Maps) sim.Game {
	return sim.Game{
		Name: "delve",
		Types: []sim.Type{
			motion.Types(),
			heroTypes, chatTypes, residentTypes, fixtureTypes, boardTypes, gateTypes,
			itemTypes, lookTypes, useTypes, carryTypes, equipTypes, bookTypes, tradeTypes,
			attackTypes, shotTypes, damageTypes, monsterTypes, lootTypes, partnerTypes, runTypes, depthTypes, denTypes,
		},
		Worlds: []sim.Kind{hub(maps.Hub), run(maps.Dungeon), wilds(), ledger()},
		// Whoever has waited alone for this long goes in with a bot: see partner.go.
		Queues: []sim.Queue{{Name: RunKind, Kind: RunKind, Min: 1, Max: 2, Wait: 4 * time.Second}},
	}
}

// everywhere is what a player can do in any world.
var everywhere = []sim.Handler{
	sim.OnCreate(createHero),
	sim.OnCommand(rename), sim.OnCommand(say),
	sim.OnCommand(look), sim.OnCommand(use),
	sim.OnCommand(pickUp), sim.OnCommand(drop), sim.OnCommand(put), sim.OnCommand(equip),
	sim.OnCommand(read), sim.OnCommand(write),
	sim.OnCommand(buy), sim.OnCommand(sell),
	sim.OnTravelFailed(explainFailedTravel),
}

// inDanger is what goes on where there are monsters.
var inDanger = []sim.Handler{
	sim.OnCommand(strike), sim.OnCommand(shoot),
	sim.OnEvent(dropSpoils),
	motion.OnContact[Coin, Purse](collectCoin),
}
