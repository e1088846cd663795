package sim_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestWithinFindsWhatAScanFinds(t *testing.T) {
	g, w := startKind(&lenient{TB: t}, sim.Kind{SectorSize: 32}) // The wild positions are mistakes.
	random, positions := rand.New(rand.NewPCG(1, 2)), sim.Col[sim.Position](w)
	coordinate := func() float64 {
		if random.IntN(30) == 0 {
			return []float64{math.NaN(), math.Inf(1), -1e30, 1e12}[random.IntN(4)]
		}
		return float64(random.IntN(33)-16) * 8 // often on a border, or just at a radius
	}
	var all []sim.Entity
	for range 2000 {
		all = append(all, w.Spawn(sim.Position{X: coordinate(), Y: coordinate()}))
		all = all[max(0, len(all)-60):]
		for len(all) == 60 && w.Alive(all[0]) {
			w.Destroy(all[0])
		}
		switch e := all[random.IntN(len(all))]; random.IntN(5) {
		case 0:
			positions.Remove(e)
		case 1:
			_ = w.SetParent(e, all[random.IntN(len(all))]*sim.Entity(random.IntN(2)))
		case 2:
			g.Step(1)
		default:
			if positions.Has(e) {
				positions.Mut(e).X = coordinate()
			}
		}
		centre, radius := space.Vec{X: coordinate(), Y: coordinate()}, []float64{-1, 0, 8, 40, 200, 1e13}[random.IntN(6)]
		var want []sim.Entity
		for _, e := range all {
			if gap := positions.Get(e).Vec().Sub(centre); positions.Has(e) && w.Parent(e) == 0 && math.Sqrt(gap.Dot(gap)) <= radius {
				want = append(want, e)
			}
		}
		same(t, "within", w.Within(centre, radius), want)
		if t.Failed() {
			t.Fatalf("%v of %v", radius, centre)
		}
	}
}

func TestNextSystemFindsWhatWasMovedAfterAQuery(t *testing.T) {
	var found []sim.Entity
	var e sim.Entity
	startKind(t, sim.Kind{Systems: []sim.System{
		func(w *sim.World) {
			for x := range 20 { // so that a query goes by sectors
				e = w.Spawn(sim.Position{X: float64(x) * -1000})
			}
			at := sim.Col[sim.Position](w).Mut(e)
			w.Within(at.Vec(), 1)
			at.X = 5000
		},
		func(w *sim.World) { found = w.Within(space.Vec{X: 5000}, 1) },
	}})
	same(t, "found", found, []sim.Entity{e})
}

func TestCrossingIntoEmptySectorsDoesNotAllocate(t *testing.T) {
	_, w := start(t)
	positions, e, buffer := sim.Col[sim.Position](w), w.Spawn(sim.Position{}), make([]sim.Entity, 0, 1)
	same(t, "allocations", testing.AllocsPerRun(100, func() {
		positions.Mut(e).X += 256
		w.AppendWithin(buffer, space.Vec{}, 1)
	}), 0)
}

func TestPositionOfAChildIsItsRoots(t *testing.T) {
	_, w := startKind(t, sim.Kind{})
	cart, bag, nowhere := w.Spawn(sim.Position{X: 3, Y: 4}), w.Spawn(sim.Position{X: 9}), w.Spawn()
	if err := w.SetParent(bag, cart); err != nil {
		t.Fatal(err)
	}
	for e, want := range map[sim.Entity]space.Vec{cart: {X: 3, Y: 4}, bag: {X: 3, Y: 4}, nowhere: {}, 0: {}, 1 << 40: {}} {
		if got := w.Position(e); got != want {
			t.Errorf("entity %d is at %v, want %v", e, got, want)
		}
	}
}
