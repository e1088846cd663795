package sim_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

func TestJoinYieldsWhatAScanFinds(t *testing.T) {
	_, w := start(t)
	var want []sim.Entity
	for i := range 9000 { // past two words of the bitsets' second level
		e := w.Spawn(Health{})
		if i%3 == 0 && (i < 200 || i > 8500) {
			w.Add(e, Team{})
			if i%2 == 0 {
				w.Add(e, Poisoned{})
			} else {
				want = append(want, e)
			}
		}
	}
	same(t, "the join", slices.Collect(sim.Join(sim.Col[Health](w), sim.Col[Team](w), sim.Not(sim.Col[Poisoned](w)))), want)
}

func TestJoinPassesOverWhatStopsMatchingAndWhatIsSpawnedInsideIt(t *testing.T) {
	g, w := start(t)
	var e [6]sim.Entity
	for i := range e {
		e[i] = w.Spawn(Health{})
	}
	w.Destroy(e[4]) // leaves a free slot ahead of the loop
	g.Step(1)
	var visited []sim.Entity
	for at := range sim.Join(sim.Col[Health](w), sim.Not(sim.Col[Poisoned](w))) {
		visited = append(visited, at)
		if at == e[0] {
			w.Destroy(e[1])
			sim.Col[Health](w).Remove(e[2])
			w.Add(e[3], Poisoned{})
			for range 100 {
				w.Spawn(Health{})
			}
		}
	}
	same(t, "visited", visited, []sim.Entity{e[0], e[5]})
}

func TestNestedJoinsKeepTheirEntitiesApart(t *testing.T) {
	_, w := start(t)
	health, teams := sim.Col[Health](w), sim.Col[Team](w)
	a, b := w.Spawn(Health{}, Team{1}), w.Spawn(Health{}, Team{10})
	for e := range sim.Join(health) {
		for other := range sim.Join(teams) {
			health.Mut(e).HP += teams.Get(other).Number * teams.Get(e).Number
		}
	}
	same(t, "sums", []Health{health.Get(a), health.Get(b)}, []Health{{11}, {110}})
}

func TestZipDoesWhatJoinDoes(t *testing.T) {
	play := func(seed uint64, zip bool) (hash uint64, seen []Health) {
		g, w := start(t)
		ann, random := g.Join("ann"), rand.New(rand.NewPCG(seed, 0))
		health, teams, healthy := sim.Col[Health](w), sim.Col[Team](w), sim.Not(sim.Col[Poisoned](w))
		var all []sim.Entity
		spawn := func() { all = append(all, w.Spawn(Health{}, Team{len(all)})) }
		body := func(h *Health, team Team) (more bool) {
			h.HP += team.Number
			switch other := all[random.IntN(len(all))]; random.IntN(20) {
			case 0:
				w.Destroy(other)
			case 1:
				teams.Remove(other)
			case 2:
				spawn()
			}
			return random.IntN(300) > 0
		}
		for range 200 {
			spawn()
			if random.IntN(5) == 0 {
				w.Add(all[len(all)-1], Poisoned{})
			}
		}
		for range 4 {
			g.Step(1)
			if zip {
				sim.Zip(health, teams, healthy)(body)
			} else {
				sim.Join(health, teams, healthy)(func(e sim.Entity) bool { return body(health.Mut(e), teams.Get(e)) })
			}
		}
		g.Step(1)
		for _, h := range client.All[Health](ann.View()) {
			seen = append(seen, h)
		}
		return g.Hash(), seen
	}
	for seed := range uint64(10) {
		zipHash, zipSeen := play(seed, true)
		joinHash, joinSeen := play(seed, false)
		same(t, "the hash", zipHash, joinHash)
		same(t, "the view", zipSeen, joinSeen)
	}
}

func TestWritesInAJoinAreMarkedAndUndoneWhateverComesBetweenThem(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := movers(t, 200)
		table := (*world.World)(w).Table()
		positions := sim.Col[sim.Position](w)
		watch := ecs.NewWatch((*world.World)(w).Positions())
		table.Mistake = func(string, ...any) {}
		model := map[sim.Entity]float64{}
		unseen := map[ecs.Slot]bool{} // The slots that the watch has yet to report.
		checkMarks := func() {
			marked := watch.Settle()
			for slot := range unseen {
				if !marked.Has(slot) {
					t.Fatalf("seed %d: a write to slot %d is not marked", seed, slot)
				}
			}
			clear(unseen)
		}
		add := func(e sim.Entity) {
			positions.Mut(e).X++
			if slot, _ := table.Slot(ecs.ID(e)); positions.Has(e) {
				model[e]++
				unseen[slot] = true
			}
		}
		checkMarks()

		before, point := maps.Clone(model), table.Begin()
		for e := range sim.Join(positions) {
			switch r.IntN(60) {
			case 0:
				checkMarks()
			case 1:
				positions.Remove(e)
				delete(model, e)
			case 2:
				for other := range sim.Join(positions) {
					add(other)
				}
			case 3:
				add(w.Spawn(sim.Position{}))
			case 4:
				table.Commit()
				before, point = maps.Clone(model), table.Begin()
			case 5:
				inner := table.Begin()
				positions.Mut(e).X += 100
				table.Rollback(inner)
			}
			add(e)
			add(e + sim.Entity(r.IntN(2)))
		}
		checkMarks()
		if seed%2 == 0 {
			table.Rollback(point)
			model = before
		}
		for e := range sim.Entity(table.NextID()) {
			if got := positions.Get(e).X; got != model[e] {
				t.Fatalf("seed %d: entity %d has %v, want %v", seed, e, got, model[e])
			}
		}
	}
}
