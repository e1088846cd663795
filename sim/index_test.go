package sim_test

import (
	"math"
	"testing"

	"github.com/orrery/orrery/sim"
)

var byTeam = sim.IndexBy(func(t Team) int { return t.Number })

func TestIndexFollowsChangesRemovalsAndDeaths(t *testing.T) {
	g, w := start(t)
	teams := sim.Col[Team](w)
	a, b, c, d := w.Spawn(Team{1}), w.Spawn(Team{1}), w.Spawn(Team{1}), w.Spawn(Team{2})
	same(t, "at first", byTeam.Find(w, 1), []sim.Entity{a, b, c})
	w.Destroy(a)
	teams.Remove(b)
	teams.Mut(d).Number = 1
	same(t, "in the same tick", byTeam.Find(w, 1), []sim.Entity{c, d})
	g.Step(1)
	heir := w.Spawn(Team{1})
	same(t, "with a slot used again", byTeam.Find(w, 1), []sim.Entity{c, d, heir})
	_, elsewhere := start(t)
	same(t, "in another world", byTeam.Find(elsewhere, 1), nil)
}

func TestWriteThroughAPointerKeptAcrossAQueryIsFoundAfterwards(t *testing.T) {
	var e sim.Entity
	var found journal
	write := func(w *sim.World) {
		team := sim.Col[Team](w).Mut(e)
		byTeam.Find(w, 0)
		team.Number = int(w.Tick())
	}
	read := func(w *sim.World) { found.add(len(byTeam.Find(w, int(w.Tick())))) }
	spawn := []sim.Handler{sim.OnStart(func(w *sim.World) { e = w.Spawn(Team{}) })}

	g, _ := startKind(t, sim.Kind{Systems: []sim.System{write, read}, Handlers: spawn})
	g.Step(1)
	found.expect(t, "1", "1")

	_, w := startKind(t, sim.Kind{Systems: []sim.System{write}, Handlers: spawn})
	read(w) // after the tick, with no query in between
	found.expect(t, "1")
}

func TestQueryInsideZipSeesWhatTheLoopHasWritten(t *testing.T) {
	_, w := start(t)
	for range 3 {
		w.Spawn(Team{}, Health{})
	}
	var counts []int
	for team := range sim.Zip(sim.Col[Team](w), sim.Col[Health](w)) {
		counts = append(counts, len(byTeam.Find(w, 1)))
		team.Number = 1
	}
	same(t, "counts", append(counts, len(byTeam.Find(w, 1))), []int{0, 1, 2, 3})
}

func TestKeyThatIsNaNIsFiledNowhere(t *testing.T) {
	_, w := start(t)
	byX := sim.IndexBy(func(p sim.Position) float64 { return p.X })
	e := w.Spawn(sim.Position{X: 1})
	for _, x := range []float64{1, math.NaN(), 2, math.NaN()} {
		w.Add(e, sim.Position{X: x})
		same(t, "under 1 and 2", []bool{byX.Find(w, 1) != nil, byX.Find(w, 2) != nil}, []bool{x == 1, x == 2})
	}
}
