package sim_test

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// twoSeats has no server around it, so that a test can put anything in an act. Its seats are 1 and 2.
func twoSeats(t *testing.T, kind sim.Kind) (*world.World, *rules.Game) {
	compiled, err := game.Compile(gameOf(kind))
	must(t, err)
	w := world.New(compiled, world.Config{Kind: compiled.Kinds[0], Listened: func(reflect.Type) bool { return false }})
	w.Step(tick.In{Joins: []tick.Join{{Seat: 1, Player: "ann"}, {Seat: 2, Player: "bob"}}})
	return w, compiled
}

func TestLagIsWhatThePlayerSawWithinTheCap(t *testing.T) {
	const now, ms = 100 * tick.SeenUnits, time.Millisecond
	for name, c := range map[string]struct {
		most time.Duration
		seen uint64
		want time.Duration
	}{
		"unknown":             {0, 0, 0},
		"the last tick":       {0, now - 64, 100 * ms},
		"between ticks":       {0, now - 160, 250 * ms},
		"long ago":            {0, 1, 400 * ms},
		"this tick":           {0, now, 0},
		"the future":          {0, math.MaxUint64, 0},
		"beyond a kind's cap": {123 * ms, now - 160, 123 * ms},
		"within a kind's cap": {time.Second, now - 576, 900 * ms},
		"turned off":          {-1, now - 160, 0},
	} {
		inHandler, inSystem := time.Duration(-1), time.Duration(-1)
		w, _ := twoSeats(t, sim.Kind{
			MaxRewind: c.most,
			Systems:   []sim.System{func(w *sim.World) { inSystem = w.Lag() }},
			Handlers:  []sim.Handler{sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Note) error { inHandler = w.Lag(); return nil })},
		})
		for w.Tick() < 99 {
			w.Step(tick.In{})
		}
		w.Step(tick.In{Acts: []tick.Act{{Seat: 1, Kind: tick.Command, Value: &Note{}, Seen: c.seen}}})
		same(t, name, []time.Duration{inHandler, inSystem}, []time.Duration{c.want, 0})
	}
}

func TestTooLongARewindIsRefused(t *testing.T) {
	_, err := game.Compile(gameOf(sim.Kind{MaxRewind: time.Minute}))
	mentions(t, err.Error(), "MaxRewind is 1m0s", "at most 5s")
}

func TestOriginNamesTheCommandToItsClient(t *testing.T) {
	var shot sim.Entity
	g, w := start(t, sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Note) error {
		shot = w.Spawn(w.Origin())
		return nil
	}))
	ann := g.Join("ann")
	must(t, ann.Command(Note{}))
	must(t, ann.Command(Note{}))
	origin, _ := client.Get[sim.Origin](ann.View(), shot)
	same(t, "what ann sees", origin, sim.Origin{Player: ann.Entity(), Command: 2})
	same(t, "outside a handler", w.Origin(), sim.Origin{})
}

func TestOnlyAPlayerWhoPredictsIsSentTheirExactPosition(t *testing.T) {
	at, placed := sim.Position{X: 1000.123456789}, true
	w, compiled := twoSeats(t, sim.Kind{Unsaved: true, Systems: []sim.System{func(w *sim.World) {
		for _, e := range w.Players() {
			w.Add(e, at)
			if !placed {
				sim.Col[sim.Position](w).Remove(e)
			}
		}
	}}})
	exact := slices.IndexFunc(compiled.Manifest.Components, func(e schema.Entry) bool { return e.Name == "exact" })
	tracks := map[tick.Cell]tick.Track{}
	step := func(in tick.In) {
		for _, change := range w.Step(in).Frame.Changes {
			delete(tracks, change.Cell)
			if values, has := change.Record().Parts.Find(exact); has {
				tracks[change.Cell], _ = values.Track()
			}
		}
	}
	step(tick.In{Acts: []tick.Act{{Seat: 1, Value: &Throttle{}, For: 2}, {Seat: 2, Value: &Throttle{}}}})
	for i := range 300 {
		sent := float64(tracks[tick.Cell{Owner: 1}].At(w.Tick())) / tick.TrackUnits * 0x1p-18
		if len(tracks) != 1 || math.Abs(sent-at.X) > 0x1p-19 {
			t.Fatalf("at %v, the cells have %v", at.X, tracks)
		}
		at.X += []float64{200.0 / 30, 0, -99.9}[i/100]
		step(tick.In{})
	}
	placed = false
	step(tick.In{})
	same(t, "with no position", len(tracks), 0)

	placed = true
	step(tick.In{Leaves: []tick.Leave{{Seat: 1}}})
	step(tick.In{Joins: []tick.Join{{Seat: 3, Player: "cat"}}})
	same(t, "for the next in that slot", len(tracks), 0)
}
