package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type Wielding struct{ Weapon, Home sim.Entity }

// armoury is a build in which every new player has one gold.
func armoury(history ...sim.Type) sim.Game {
	create := sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Purse{Gold: 1}) })
	g := gameOf(sim.Kind{Persistent: true, Handlers: []sim.Handler{create}})
	g.Types = append(g.Types, sim.Component[Wielding]("wielding"), sim.Types(history...))
	return g
}

func changeGold(name string, change func(gold int) int) sim.Type {
	return sim.MigrateCharacter(name, func(c *sim.SavedCharacter, player sim.Entity) {
		purse, _ := sim.GetSaved[Purse](c, player)
		c.Add(player, Purse{Gold: change(purse.Gold)})
	})
}

func TestEachCharacterMigrationRunsOnceAndNeverOnANewerCharacter(t *testing.T) {
	tenfold := changeGold("tenfold", func(gold int) int { return gold * 10 })
	bonus := changeGold("bonus", func(gold int) int { return gold + 2 })
	g := orrerytest.Start(t, armoury())
	goldOf := func(player sim.PlayerID) int {
		e := g.Join(player).Entity()
		return sim.Col[Purse](g.World()).Get(e).Gold
	}
	g.Join("present")
	g.Join("absent").Leave()
	must(t, g.Restart(armoury(tenfold), 0))
	same(t, "after one", []int{goldOf("present"), goldOf("newer")}, []int{10, 1})
	for range 2 {
		must(t, g.Restart(armoury(tenfold, bonus), 0))
		same(t, "after both", []int{goldOf("present"), goldOf("absent"), goldOf("newer")}, []int{12, 12, 3})
		g.Run(2 * time.Second)
	}

	mentions(t, fmt.Sprint(g.Restart(armoury(bonus), 0)), `sim.Retired("tenfold")`)
	must(t, g.Restart(armoury(sim.Retired("tenfold"), bonus), 0))
	same(t, "after retiring one", goldOf("absent"), 12)
	same(t, "a character made since", goldOf("newest"), 1)
	must(t, g.Restart(armoury(tenfold, bonus), 0))
	same(t, "after going back", []int{goldOf("absent"), goldOf("newest")}, []int{12, 1})
}

func TestEntitiesThatAMigrationAddsGetIDsAndTheOthersKeepTheirs(t *testing.T) {
	g := orrerytest.Start(t, armoury())
	ann, w := g.Join("ann"), g.World()
	player, home := ann.Entity(), w.Spawn(Team{1})
	junk := w.SpawnIn(player, Poisoned{})
	gem := w.SpawnIn(junk, Team{2})
	w.Add(player, Wielding{Home: home})
	ann.Leave()

	arm := sim.MigrateCharacter("arm", func(c *sim.SavedCharacter, player sim.Entity) {
		same(t, "entities", c.Entities(), []sim.Entity{player, junk, gem})
		wielding, _ := sim.TakeSaved[Wielding](c, player)
		wielding.Weapon = c.SpawnIn(player, Health{HP: 9})
		c.Add(player, wielding)
		c.SetParent(gem, wielding.Weapon)
		c.Destroy(junk)
		same(t, "the gem's holder", c.Parent(gem), wielding.Weapon)
	})
	must(t, g.Restart(armoury(arm), 0))
	same(t, "the player's id", g.Join("ann").Entity(), player)
	w = g.World()
	wielding := sim.Col[Wielding](w).Get(player)
	same(t, "home", wielding.Home, home)
	same(t, "held", w.Children(player), []sim.Entity{wielding.Weapon})
	same(t, "in the weapon", w.Children(wielding.Weapon), []sim.Entity{gem})
	same(t, "the next id", w.Spawn(), wielding.Weapon+1)
}

func TestCharacterMigrationsAreCheckedAsTheyAreDeclared(t *testing.T) {
	nothing := func(*sim.SavedCharacter, sim.Entity) {}
	_, err := game.Compile(armoury(
		sim.MigrateCharacter("twin", nothing), sim.MigrateCharacter("twin", nothing),
		sim.MigrateCharacter("idle", nil), sim.MigrateCharacter("", nothing),
		sim.MigrateCharacter("wielding", nothing)))
	mentions(t, fmt.Sprint(err), `"wielding": the game has a type of that name`)
	mentions(t, fmt.Sprint(err), `"twin": it is declared twice`, `"idle": it has no function`, "starts with a letter")
}
