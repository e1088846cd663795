package rules

import (
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// spoilsLast keeps the wilds from filling with what nobody wanted. It is longer than a run.
const spoilsLast = 6 * time.Minute

// Coin is gold on the ground, which goes to the first player to come near.
type Coin struct{ Gold int }

// Loot marks an item that has been found and not yet brought home.
type Loot struct{}

var lootTypes = sim.Types(sim.Component[Coin]("coin", sim.Replicated), sim.Component[Loot]("loot", sim.Replicated))

func spawnCoin(w *sim.World, spot sim.Position, gold int) {
	w.Spawn(Coin{gold}, spot, motion.Round(9), motion.Sensor{}, fading{At: w.Now().Add(spoilsLast)})
}

func spawnLoot(w *sim.World, spot sim.Position, kind ItemKind) {
	w.Spawn(Item{kind}, Loot{}, spot, fading{At: w.Now().Add(spoilsLast)})
}

func spillChest(w *sim.World, chest space.Vec) {
	front := chest.Add(space.Vec{Y: 16})
	for range 4 {
		spawnCoin(w, around(w, front, 14), deepened(w, 3+w.Rand().IntN(6), goldPerLevel))
	}
	spawnLoot(w, around(w, front, 6), pick(w, Potion, Potion, Gem, Gem, Gem, Cloak, Hat, Helm, Sword))
}

func dropSpoils(w *sim.World, s slain) {
	spawnCoin(w, sim.Position(s.At), deepened(w, bestiary[s.Kind].gold, goldPerLevel))
	switch {
	case s.Kind == Golem:
		spawnLoot(w, around(w, s.At, 12), pick(w, Crown, Runeblade))
	case w.Rand().IntN(8) == 0:
		spawnLoot(w, around(w, s.At, 8), Potion)
	}
	if delvers := sim.Col[Delver](w); delvers.Has(s.By) {
		delvers.Mut(s.By).Kills++
	}
}

// collectCoin puts gold in the purse, but in a run it is not theirs until they are out.
func collectCoin(w *sim.World, coin, player sim.Entity) {
	gold := sim.Col[Coin](w).Get(coin).Gold
	if delvers := sim.Col[Delver](w); delvers.Has(player) {
		delvers.Mut(player).Gold += gold
	} else {
		sim.Col[Purse](w).Mut(player).Gold += gold
	}
	w.Destroy(coin)
}

// forfeit leaves all that a hero has found in this run where they stand.
func forfeit(w *sim.World, hero sim.Entity) {
	for _, item := range contents(w, hero) {
		if sim.Col[Loot](w).Has(item) {
			setDown(w, item, around(w, w.Position(hero), 12))
		}
	}
	if delver := sim.Col[Delver](w).Mut(hero); delver.Gold > 0 {
		spawnCoin(w, sim.Position(w.Position(hero)), delver.Gold)
		delver.Gold = 0
	}
}
