package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func hitPoints(w *sim.World, entities ...sim.Entity) (points []int) {
	for _, e := range entities {
		points = append(points, sim.Col[Health](w).Get(e).HP)
	}
	return points
}

func TestSystemThatPanicsOnAnEntityGoesOnWithoutIt(t *testing.T) {
	for name, heal := range map[string]sim.System{
		"Join": func(w *sim.World) {
			health, teams := sim.Col[Health](w), sim.Col[Team](w)
			for e := range sim.Join(health) {
				health.Mut(e).HP++
				health.Mut(e).HP /= teams.Get(e).Number
			}
		},
		"Zip": func(w *sim.World) {
			for health, team := range sim.Zip(sim.Col[Health](w), sim.Col[Team](w)) {
				health.HP++
				health.HP /= team.Number
			}
		},
	} {
		count := func(w *sim.World) {
			for e := range sim.Join(sim.Col[Purse](w), sim.Col[Team](w)) {
				sim.Col[Purse](w).Mut(e).Gold++
			}
		}
		b := openBazaar(t, sim.Kind{Systems: []sim.System{heal, count}})
		w, ann := b.World(), b.Join("ann")
		before, bad, after := w.Spawn(Health{}, Team{1}), w.Spawn(Health{50}, Team{0}, Purse{}), w.Spawn(Health{}, Team{1})
		b.Step(3)
		same(t, name, hitPoints(w, before, bad, after), []int{3, 50, 3})
		same(t, "what another system did to it", sim.Col[Purse](w).Get(bad).Gold, 3)
		shown, _ := client.Get[Health](ann.View(), bad)
		same(t, "what a player sees of it", shown, Health{50})
		same(t, "panics reported", strings.Count(b.reported(), "divide by zero"), 1)

		w.Add(bad, Team{1})
		must(t, b.Restart(b.rules, 0))
		same(t, "after a restart", hitPoints(b.World(), bad), []int{51})
	}
}

func TestHeldInputThatMakesASystemPanicDisconnectsOnlyItsPlayer(t *testing.T) {
	gears := []int{1, 2}
	b := openBazaar(t, sim.Kind{Grace: 2 * time.Second, Systems: []sim.System{func(w *sim.World) {
		throttles := sim.Col[Throttle](w)
		for e := range sim.Join(throttles) {
			sim.Col[Purse](w).Mut(e).Gold += gears[throttles.Get(e).Level]
		}
	}}})
	ann, bob, cat := b.Join("ann"), b.Join("bob"), b.Join("cat")
	before := []int{b.gold(ann), b.gold(bob), b.gold(cat)}
	bob.Input(Throttle{Level: 9})
	b.Step(10)
	same(t, "the others' gold", []int{b.gold(ann), b.gold(cat)}, []int{before[0] + 10, before[2] + 10})
	same(t, "their connections", []any{ann.Err(), cat.Err()}, []any{nil, nil})
	mentions(t, verdict(bob.Err()), "crashed")
	mentions(t, b.reported(), "index out of range", `player "bob"`)
	same(t, "his gold, as he stands in his grace", b.gold(bob), before[1]+9)
	b.Run(2 * time.Second)
	same(t, "players after the grace", len(b.World().Players()), 2)
	same(t, "his character", b.gold(b.Join("bob")) > before[1]+9, true)
}

func TestJoinInsideAJoinBlamesTheEntityThatKeepsTurningUp(t *testing.T) {
	for _, culprits := range [][]int{{0}, {1, 2}, {3}, {4, 5}} {
		var bad []sim.Entity
		b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
			for hunter := range sim.Join(sim.Col[Team](w)) {
				for prey := range sim.Join(sim.Col[Poisoned](w)) {
					if slices.Contains(bad, hunter) || slices.Contains(bad, prey) {
						panic("boom")
					}
					sim.Col[Health](w).Mut(hunter).HP = 1
					sim.Col[Health](w).Mut(prey).HP = 1
				}
			}
		}}})
		var all []sim.Entity
		for _, role := range []any{Team{}, Team{}, Team{}, Poisoned{}, Poisoned{}, Poisoned{}} {
			all = append(all, b.World().Spawn(Health{}, role))
		}
		want := []int{1, 1, 1, 1, 1, 1}
		for _, i := range culprits {
			bad, want[i] = append(bad, all[i]), 0
		}
		b.Step(1)
		same(t, "who was visited", hitPoints(b.World(), all...), want)
	}
}

func TestSystemThatPanicsOutsideAJoinBlamesNobodyAndRunsInTheNextTick(t *testing.T) {
	b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
		for e := range sim.Join(sim.Col[Purse](w)) {
			sim.Col[Purse](w).Mut(e).Gold++
		}
		if w.Tick() == 4 {
			panic("boom")
		}
	}}})
	ann := b.Join("ann")
	b.Step(4)
	same(t, "gold after five ticks", []any{b.gold(ann), ann.Err()}, []any{104, nil})
	mentions(t, b.reported(), "tick 4", "boom", "was undone")
}

func TestAttackersInputDisconnectsTheAttackerAndNotTheVictim(t *testing.T) {
	gears := []int{1, 2}
	b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
		throttles := sim.Col[Throttle](w)
		for attacker := range sim.Join(throttles) {
			for victim := range sim.Join(sim.Col[Purse](w)) {
				if victim != attacker {
					sim.Col[Purse](w).Mut(victim).Gold -= gears[throttles.Get(attacker).Level]
				}
			}
		}
	}}})
	ann, bob := b.Join("ann"), b.Join("bob")
	ann.Input(Throttle{Level: 9})
	b.Step(2)
	same(t, "who is connected", []bool{ann.Err() == nil, bob.Err() == nil}, []bool{false, true})
}

func TestPanicThatAllEntitiesShareDisconnectsNobodyAndEndsWithItsCause(t *testing.T) {
	for _, count := range []int{0, 100} {
		b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
			for e := range sim.Join(sim.Col[Purse](w)) {
				sim.Col[Purse](w).Mut(e).Gold += 1 / sim.Res[Round](w).Number
			}
		}}})
		w, ann, bob := b.World(), b.Join("ann"), b.Join("bob")
		for range count {
			w.Spawn(Purse{})
		}
		total := func() (gold int) {
			for e := range sim.Join(sim.Col[Purse](w)) {
				gold += sim.Col[Purse](w).Get(e).Gold
			}
			return gold
		}
		sim.MutRes[Round](w).Number = 0
		b.Step(15)
		sim.MutRes[Round](w).Number = 1
		b.Run(4 * time.Second)
		before := total()
		b.Step(1)
		same(t, "entities visited, and the players' errors", []any{total() - before, ann.Err(), bob.Err()}, []any{count + 2, nil, nil})
	}
}

func TestQuarantinedEntityIsTriedAgainByItself(t *testing.T) {
	b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
		for health, team := range sim.Zip(sim.Col[Health](w), sim.Col[Team](w)) {
			health.HP += 1 / team.Number
		}
	}}})
	w := b.World()
	good, bad := w.Spawn(Health{}, Team{1}), w.Spawn(Health{}, Team{0})
	b.Run(15 * time.Second)
	w.Add(bad, Team{1})
	b.Run(6 * time.Second)
	same(t, "visits", hitPoints(w, good, bad), []int{210, 10})
	same(t, "panics reported", strings.Count(b.reported(), "divide by zero"), 1)
}

func TestCommandThatRunsAwayRestsForItsSenderAlone(t *testing.T) {
	for name, runAway := range map[string]func(w *sim.World){
		"spawning": func(w *sim.World) {
			for {
				w.Spawn(Health{})
			}
		},
		"emitting": func(w *sim.World) { sim.Emit(w, Note{}) },
	} {
		runs := 0
		kind := handling(func(w *sim.World, _, what sim.Entity) error {
			if what != 0 {
				runs++
				runAway(w)
			}
			return nil
		}, sim.OnEvent(func(w *sim.World, n Note) {
			runs++
			sim.Emit(w, n)
			sim.Emit(w, n)
		}))
		kind.MaxEntities = 30_000
		b := openBazaar(t, kind)
		ann, bob := b.Join("ann"), b.Join("bob")
		for range 4 {
			ann.Send(Handle{ann.Entity()})
		}
		must(t, bob.Command(Handle{}))
		first := runs
		ann.Send(Handle{ann.Entity()})
		b.Step(1)
		if runs > first+1 || first > 4<<15+8 {
			t.Errorf("%s: the code ran %d times in the first tick, and %d in the next", name, first, runs-first)
		}
		mentions(t, b.reported(), "it rests")
	}
}

func TestSystemRunsAgainABoundedNumberOfTimes(t *testing.T) {
	runs := 0
	b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
		runs++
		for range sim.Join(sim.Col[Health](w)) {
			panic("always")
		}
	}}})
	for range 100 {
		b.World().Spawn(Health{})
	}
	runs = 0
	b.Step(1)
	same(t, "runs in one tick", runs, 9)
}

func TestSystemThatSpawnsWithoutEndIsUndoneAndRests(t *testing.T) {
	runs := 0
	b := openBazaar(t, sim.Kind{MaxEntities: 30_000, Systems: []sim.System{func(w *sim.World) {
		for range sim.Join(sim.Col[Purse](w)) {
			for runs++; ; {
				w.Spawn(Health{})
			}
		}
	}}})
	ann := b.Join("ann")
	b.Step(40)
	same(t, "runs, entities and the visited player's error", []any{runs, sim.Col[Health](b.World()).Len(), ann.Err()}, []any{2, 0, nil})
	mentions(t, b.reported(), "raise its kind's MaxEntities", "rests for 29 ticks")
}

func TestIndexWhoseKeyPanicsLeavesOutOnlyThatEntity(t *testing.T) {
	byShare := sim.IndexBy(func(t Team) int { return 6 / t.Number })
	b := openBazaar(t, sim.Kind{})
	w := b.World()
	same(t, "at first", byShare.Find(w, 3), nil)
	first, bad, last := w.Spawn(Team{2}), w.Spawn(Team{0}), w.Spawn(Team{2})
	b.Step(1)
	same(t, "found", byShare.Find(w, 3), []sim.Entity{first, last})
	mentions(t, b.reported(), "IndexBy", "divide by zero")
	w.Add(bad, Team{2})
	same(t, "once it is mended", byShare.Find(w, 3), []sim.Entity{first, bad, last})
}
