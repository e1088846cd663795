package motion_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type (
	Coin   struct{}
	Score  struct{ Coins int32 }
	Shot   struct{}
	Health struct{ HP int32 }
)

var nan, inf = math.NaN(), math.Inf(1)

// newGame runs at 30 Hz. Its players start at the origin, with a radius of 8 and a speed of 200.
func newGame(walls []space.Wall, handlers ...sim.Handler) sim.Game {
	m, err := space.NewMap(walls...)
	if err != nil {
		panic(err)
	}
	return sim.Game{
		Name: "test",
		Types: []sim.Type{
			motion.Types(), sim.Component[Coin]("coin"), sim.Component[Score]("score"),
			sim.Component[Shot]("shot"), sim.Component[Health]("health"),
		},
		Worlds: []sim.Kind{{
			Name: "room", Map: m,
			Systems:  []sim.System{motion.Steer, motion.Move},
			Handlers: append(handlers, sim.OnJoin(spawn), sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, Score{}) })),
		}},
	}
}

func start(t testing.TB, walls ...space.Wall) (*orrerytest.Game, *sim.World) {
	t.Helper()
	g := orrerytest.StartWith(t, newGame(walls), orrerytest.Options{KeepAwake: true})
	return g, g.World()
}

// exampleT stands in for the test that an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper() {}

func v(x, y float64) space.Vec { return space.Vec{X: x, Y: y} }

func at(x, y float64) sim.Position { return sim.Position{X: x, Y: y} }

// perTick returns the velocity that covers the given way in one tick.
func perTick(x, y float64) motion.Velocity { return motion.Velocity{X: 30 * x, Y: 30 * y} }

func where(w *sim.World, e sim.Entity) space.Vec { return sim.Col[sim.Position](w).Get(e).Vec() }

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func expectContacts(t *testing.T, g *orrerytest.Game, what string, want ...motion.Contact) {
	t.Helper()
	expect(t, what, orrerytest.Events[motion.Contact](g), want)
}

func TestNothingIsFused(t *testing.T) { orrerytest.CheckUnfused(t, ".", "../space") }
