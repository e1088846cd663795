package rules

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// dummy is a skeleton with no mind.
func dummy(w *sim.World, spot space.Vec) sim.Entity {
	e := spawnMonster(w, Skeleton, spot)
	sim.Col[mind](w).Remove(e)
	return e
}

func harm(w *sim.World, e sim.Entity) int {
	health := sim.Col[Health](w).Get(e)
	return health.Max - health.HP
}

func TestBlowHitsMonstersInFrontAsHardAsTheWeapon(t *testing.T) {
	g, w, ann, bob := pairInDungeon(t)
	w.Teleport(ann.Entity(), hall)
	w.Teleport(bob.Entity(), hall.Add(space.Vec{X: 15}))
	front, behind := dummy(w, hall.Add(space.Vec{X: 20})), dummy(w, hall.Add(space.Vec{X: -20}))
	g.Run(time.Second)
	must(t, ann.Command(Strike{}))
	refused(t, ann.Command(Strike{}), "not so fast")
	must(t, ann.Command(Equip{Item: give(w, ann.Entity(), Sword), On: true}))
	g.Run(Cooldown)
	must(t, ann.Command(Strike{}))

	if got := [...]int{harm(w, front), harm(w, behind), harm(w, bob.Entity())}; got != [...]int{18 + 24, 0, 0} {
		t.Errorf("the one in front, the one behind and bob took %v", got)
	}
	if hits := orrerytest.Messages[Hit](bob); len(hits) != 2 || hits[0].From != front || hits[0].Value.Change != -18 {
		t.Errorf("bob was shown %v", hits)
	}
}

func TestBoltHitsTheFirstMonsterAndStopsAtADoor(t *testing.T) {
	g, w, ann, _ := pairInDungeon(t)
	door := first(w, Fixture{Kind: Door})
	w.Teleport(ann.Entity(), w.Position(door).Add(space.Vec{X: -40}))
	near, far := dummy(w, w.Position(door).Add(space.Vec{X: 20})), dummy(w, w.Position(door).Add(space.Vec{X: 50}))
	for _, want := range []int{0, 11} {
		g.Run(time.Second)
		must(t, ann.Command(Shoot{}))
		if origin, _ := client.Get[sim.Origin](ann.View(), first(w, Shot{Friendly: true})); origin.Player != ann.Entity() {
			t.Errorf("the bolt's origin is %v, so it would not take over from her predicted one", origin)
		}
		g.Run(time.Second)
		if harm(w, near) != want || harm(w, far) != 0 || sim.Col[Shot](w).Len() != 0 {
			t.Errorf("they took %d and %d, want %d and 0; %d shots fly on", harm(w, near), harm(w, far), want, sim.Col[Shot](w).Len())
		}
		setOpen(w, door, true)
	}
}

func TestSkeletonChasesAndWraithShootsButNotThroughADoor(t *testing.T) {
	for kind, gap := range map[MonsterKind][2]float64{Skeleton: {0, 21}, Wraith: {40, 115}} {
		g, w, ann, bob := pairInDungeon(t)
		door := first(w, Fixture{Kind: Door})
		w.Teleport(bob.Entity(), w.Position(first(w, Fixture{Kind: Lever})))
		w.Teleport(ann.Entity(), w.Position(door).Add(space.Vec{X: -30}))
		home := w.Position(door).Add(space.Vec{X: 80})
		monster := spawnMonster(w, kind, home)
		g.Run(2 * time.Second)
		if w.Position(monster) != home || harm(w, ann.Entity()) > 0 {
			t.Errorf("the %s knew of her behind the door", bestiary[kind].name)
		}
		must(t, ann.Command(Use{Target: door}))
		g.Run(3 * time.Second)
		if d := w.Position(monster).Distance(w.Position(ann.Entity())); d < gap[0] || d > gap[1] || mine[Health](ann).HP == 100 {
			t.Errorf("the %s is %.0f away, and she has %v", bestiary[kind].name, d, mine[Health](ann))
		}
	}
}

func TestSlainMonsterLeavesGoldAndCountsForItsSlayer(t *testing.T) {
	g, w, ann, _ := pairInDungeon(t)
	w.Teleport(ann.Entity(), hall)
	bat := spawnMonster(w, Bat, hall.Add(space.Vec{Y: 10}))
	g.Step(5)
	must(t, ann.Command(Strike{Angle: math.Pi / 2}))
	g.Step(2)
	if delver := mine[Delver](ann); w.Alive(bat) || delver != (Delver{Gold: 2, Kills: 1}) {
		t.Errorf("the bat lives: %v; she has %+v", w.Alive(bat), delver)
	}
}

func TestArmourSoftensAWound(t *testing.T) {
	g, w, ann, bob := pairInDungeon(t)
	must(t, ann.Command(Equip{Item: give(w, ann.Entity(), Helm), On: true}))
	wound(w, ann.Entity(), 0, 10)
	wound(w, bob.Entity(), 0, 10)
	g.Step(1)
	if mine[Health](ann).HP != 92 || mine[Health](bob).HP != 90 {
		t.Errorf("she has %v, and he %v", mine[Health](ann), mine[Health](bob))
	}
}

func TestRulesRoundTheSameOnEveryProcessor(t *testing.T) { orrerytest.CheckUnfused(t, ".", "../paths") }
