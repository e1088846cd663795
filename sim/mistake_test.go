package sim_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestCallThatCannotBeCarriedOutIsReportedAndChangesNothing(t *testing.T) {
	const nobody = sim.Entity(999)
	for want, call := range map[string]func(w *sim.World, player sim.Entity){
		"which has no sim_test.Health; check Has": func(w *sim.World, p sim.Entity) { sim.Col[Health](w).Mut(p).HP = 1 },
		"Mut was called for entity 1,":            func(w *sim.World, _ sim.Entity) { sim.Col[Health](w).Mut(1).HP = 1 },
		"Health was set on entity 999":            func(w *sim.World, _ sim.Entity) { sim.Col[Health](w).Set(nobody, Health{}) },
		"components were added to entity 999":     func(w *sim.World, _ sim.Entity) { w.Add(nobody, Health{}) },
		"entity 999 was teleported":               func(w *sim.World, _ sim.Entity) { w.Teleport(nobody, space.Vec{}) },
		"lives until they leave; use Kick":        func(w *sim.World, p sim.Entity) { w.Destroy(p) },
		"no position; use Send":                   func(w *sim.World, p sim.Entity) { sim.SendNear(w, p, 1, Note{}) },
		"add a sim.OnTimer":                       func(w *sim.World, p sim.Entity) { sim.After(w, p, 0, Note{}) },
	} {
		test := &lenient{TB: t}
		g, w := start(test)
		player := g.Join("ann").Entity()
		before := g.Hash()
		call(w, player)
		same(t, want, []any{g.Hash(), sim.Col[Health](w).Get(player)}, []any{before, Health{}})
		g.Step(1)
		mentions(t, strings.Join(test.mistakes, "\n"), want)
	}
}

func TestFloodOfMistakesIsCutShort(t *testing.T) {
	test := &lenient{TB: t}
	g, w := start(test)
	for range 1000 {
		w.Add(999)
	}
	g.Step(2)
	same(t, "reported", len(test.mistakes), 8)
}

func TestCodeThatCannotGoOnPanicsWithTheFix(t *testing.T) {
	for want, system := range map[string]sim.System{
		"add sim.Component[sim_test.Note] to Game.Types":  func(w *sim.World) { w.Spawn(Note{}) },
		"add sim.Message[sim_test.Team] to Game.Types":    func(w *sim.World) { sim.Broadcast(w, Team{}) },
		"add sim.Event[sim_test.Team] to Game.Types":      func(w *sim.World) { sim.Emit(w, Team{}) },
		"declared as a resource, but used as a component": func(w *sim.World) { sim.Col[Round](w) },
		"declared as a component, but used as a resource": func(w *sim.World) { sim.Res[Team](w) },
		"do handlers emit in a circle?": func(w *sim.World) {
			for range 1 << 21 {
				sim.Emit(w, Note{})
			}
		},
		"call sim.IndexBy once": func(w *sim.World) {
			for range 300 {
				sim.IndexBy(func(t Team) int { return t.Number }).Find(w, 0)
			}
		},
	} {
		test := &lenient{TB: t}
		startKind(test, sim.Kind{Systems: []sim.System{system}})
		mentions(t, strings.Join(test.mistakes, "\n"), "panic: ", want)
	}
}

func TestSpawnInGivesAChildOrNothing(t *testing.T) {
	test := &lenient{TB: t}
	g, w := start(test)
	bag := w.Spawn()
	coin := w.SpawnIn(bag, Health{HP: 3})
	same(t, "the child", []any{w.Parent(coin), sim.Col[Health](w).Get(coin)}, []any{bag, Health{HP: 3}})

	same(t, "the orphans' lives", []bool{w.Alive(w.SpawnIn(999, Health{})), w.Alive(w.SpawnIn(0))}, []bool{false, false})
	g.Step(1)
	mentions(t, strings.Join(test.mistakes, "\n"), "nothing was spawned in entity 999", "nothing was spawned in entity 0")
}
