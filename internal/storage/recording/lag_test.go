package recording

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestRewoundQueriesReplay(t *testing.T) {
	type Hits struct{ Count int }
	g := withTypes(bank(), motion.Types(), sim.Resource[Hits]("hits"))
	g.Worlds[0].Systems = []sim.System{motion.Move}
	g.Worlds[0].Handlers = []sim.Handler{
		sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position{}, motion.Round(1), motion.Velocity{X: 300}) }),
		sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Pay) error {
			sim.MutRes[Hits](w).Count += len(motion.Ago(w, w.Lag()).Overlapping(space.Vec{X: 55}, 1))
			return nil
		}),
	}
	s := newStudioOf(t, g, t.TempDir()).open("0")
	for range 30 {
		s.step(tick.In{Acts: []tick.Act{{Seat: 1, Kind: tick.Command, Value: &Pay{}, For: s.world.Tick() + 1, Seen: 5.5 * tick.SeenUnits}}})
	}
	r, err := NewReplay(s.rules, bytes.NewReader(s.finish()), func(note string) { t.Error(note) })
	for err == nil {
		err = r.Step()
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	// The moment is in the past from tick 7, and within 400 ms until tick 17.
	if hits := sim.Res[Hits]((*sim.World)(r.World)).Count; hits != 11 {
		t.Errorf("%d hits", hits)
	}
}
