package sim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/client"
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
