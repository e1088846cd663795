package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// OldStats is what the first build of the games here saved.
type OldStats struct {
	HP    int16
	Title string
}

func build(types ...sim.Type) sim.Game {
	return sim.Game{Name: "test", Types: types, Worlds: []sim.Kind{{Name: "land", TickRate: 2, Large: true}}}
}

var firstBuild, afar = build(sim.Component[OldStats]("stats"), sim.Component[Team]("team")), space.Vec{X: 1e5}

// saveEverywhere saves the same stats on an entity with no place, a sleeping one and an absent player.
func saveEverywhere(t *testing.T) (*orrerytest.Game, []sim.Entity) {
	t.Helper()
	g := startAwake(t, firstBuild)
	ann, w := g.Join("ann"), g.World()
	entities := []sim.Entity{w.Spawn(), w.Spawn(sim.Position(afar)), ann.Entity()}
	for _, e := range entities {
		w.Add(e, OldStats{300, "sir"}, Team{2})
	}
	ann.Leave()
	g.Run(7 * time.Second)
	same(t, "awake", sim.Col[Team](w).Len(), 1)
	return g, entities
}

// upgrade restarts with a new build, and expects each of the entities to have a component.
func upgrade[T any](t *testing.T, g *orrerytest.Game, entities []sim.Entity, want T, types ...sim.Type) {
	t.Helper()
	w := restart(t, g, build(types...))
	w.Teleport(g.Join("ann").Entity(), afar)
	g.Step(3)
	for _, e := range entities {
		same(t, fmt.Sprint("entity ", e), sim.Col[T](w).Get(e), want)
	}
}

func TestNewBuildAddsAFieldReordersTypesAndRenamesOne(t *testing.T) {
	type Vitals struct {
		HP    int16
		Mana  int `orrery:"default=50"`
		Title string
	}
	types := []sim.Type{sim.Component[Team]("team"), sim.Component[Vitals]("vitals"), sim.Renamed("stats", "vitals")}
	g, entities := saveEverywhere(t)
	upgrade(t, g, entities, Vitals{300, 50, "sir"}, types...)
	upgrade(t, g, entities, Team{2}, types...)
}

func TestFieldsCanBeRenamedWidenedAndRetired(t *testing.T) {
	type Stats struct {
		Life float64 `orrery:"was=HP"`
	}
	g, entities := saveEverywhere(t)
	upgrade(t, g, entities, Stats{300}, sim.Component[Stats]("stats"), sim.Retired("stats.title"), sim.Retired("team"))
}

func TestMigrationSplitsAComponentOnce(t *testing.T) {
	types := []sim.Type{
		sim.Component[Team]("team"), sim.Component[Health]("stats"), sim.Component[Note]("title"),
		sim.Migrate("stats", func(old OldStats) []any { return []any{Health{int(old.HP) * 2}, Note{old.Title}} }),
	}
	g, entities := saveEverywhere(t)
	upgrade(t, g, entities, Health{600}, types...)
	upgrade(t, g, entities, Note{"sir"}, types...)
	upgrade(t, g, entities, Health{600}, types...)
}

func TestMisfitNamesItsFixAndTheOldBuildStillRuns(t *testing.T) {
	type Narrow struct {
		HP    int8
		Title string
	}
	team := sim.Component[Team]("team")
	otherKind, otherSize := build(firstBuild.Types...), build(firstBuild.Types...)
	otherKind.Worlds[0].Name, otherSize.Worlds[0].SectorSize = "sea", 100
	g, entities := saveEverywhere(t)
	for _, c := range []struct {
		game sim.Game
		says []string
	}{
		{build(team), []string{`no component "stats"`, `sim.Renamed("stats"`, `sim.Retired("stats")`}},
		{build(team, sim.Component[Health]("stats")), []string{"stats.title is gone", "was=title", `sim.Retired("stats.title")`}},
		{build(team, sim.Component[Narrow]("stats")), []string{"stats.hp", "cannot hold", `sim.Migrate("stats"`}},
		{otherKind, []string{`kind "land"`, `sim.Retired("land")`}},
		{otherSize, []string{"SectorSize of 256"}},
	} {
		mentions(t, fmt.Sprint(g.Restart(c.game, 0)), c.says...)
		_, err := g.TryJoin(sim.Login{Player: "ann"})
		mentions(t, verdict(err), "closed")
	}
	upgrade(t, g, entities, OldStats{300, "sir"}, firstBuild.Types...)
}

func TestRetiredKindKeepsItsSave(t *testing.T) {
	g, entities := saveEverywhere(t)
	without := build(sim.Types(firstBuild.Types...), sim.Retired("land"))
	without.Worlds[0] = sim.Kind{Name: "sea", Unsaved: true}
	same(t, "entities in the new kind", sim.Col[Team](restart(t, g, without)).Len(), 0)
	upgrade(t, g, entities, Team{2}, firstBuild.Types...)
}

func TestRemovedTypeThatNothingStoredHasIsNoObstacle(t *testing.T) {
	g := orrerytest.Start(t, build(sim.Component[Team]("team"), sim.Component[Health]("health"), sim.Event[Note]("note", sim.Durable)))
	gone := g.World().Spawn(Health{})
	sim.Emit(g.World(), Note{"heard"})
	g.Step(1)
	g.World().Destroy(gone)
	must(t, g.Restart(build(), 0))
}

func TestComponentCanBeRetiredThoughACommandHasItsName(t *testing.T) {
	g, entities := saveEverywhere(t)
	upgrade(t, g, entities, Team{2}, sim.Component[Team]("team"), sim.Command[Note]("stats"), sim.Retired("stats"))
}

func TestMistakesInAGamesHistoryAreRefused(t *testing.T) {
	team := sim.Component[Team]("team")
	for says, types := range map[string][]sim.Type{
		`retired "team": the game has a type of that name`: {team, sim.Retired("team")},
		"the former name comes first":                      {team, sim.Renamed("side", "tema")},
		`renamed "team": the game has a type of that name`: {team, sim.Renamed("team", "side")},
		"renamed twice":                        {team, sim.Renamed("side", "team"), sim.Renamed("side", "team")},
		"in a circle":                          {sim.Renamed("a", "b"), sim.Renamed("b", "a")},
		`migration "team": it has no function`: {sim.Migrate[Team]("team", nil)},
		"it would never run":                   {team, sim.Migrate("team", func(Team) []any { return nil })},
		"slice":                                {sim.Migrate("team", func(struct{ Old []int }) []any { return nil })},
		`world "land": its name is declared Retired`: {sim.Retired("land")},
	} {
		mentions(t, fmt.Sprint(orrerytest.Start(t, build()).Restart(build(types...), 0)), says)
	}
}

func TestFaultyMigrationRefusesTheLoad(t *testing.T) {
	g, entities := saveEverywhere(t)
	for says, convert := range map[string]func(OldStats) []any{
		"panicked: oops":        func(OldStats) []any { panic("oops") },
		"not a saved component": func(OldStats) []any { return []any{Health{}} },
		"twice":                 func(OldStats) []any { return []any{Team{}} },
	} {
		mentions(t, fmt.Sprint(g.Restart(build(sim.Component[Team]("team"), sim.Migrate("stats", convert)), 0)), says)
	}
	upgrade(t, g, entities, OldStats{300, "sir"}, firstBuild.Types...)
}

func TestChangedSectorsAreRefusedAtTheStartThoughTheirWorldIsClosed(t *testing.T) {
	with := func(arena sim.Kind) sim.Game {
		arena.Persistent = true
		return towns(sim.Kind{}, arena)
	}
	g := orrerytest.Start(t, with(sim.Kind{Large: true}))
	ann := g.Join("ann")
	send(t, g, arena, ann)
	ann.Leave()
	g.Run(15 * time.Second)
	for _, changed := range []sim.Kind{{Large: true, SectorSize: 100}, {}} {
		mentions(t, fmt.Sprint(g.Restart(with(changed), 0)), "arena/", "SectorSize of 256", "export and import")
	}
	must(t, g.Restart(with(sim.Kind{Large: true}), 0))
}
