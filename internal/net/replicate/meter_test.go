package replicate_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

// meter is a world with one viewer, whose bytes it counts. Its sectors are so large that the viewer
// sees everything.
type meter struct {
	*rig
	onlooker
	view  *wire.View // If this is not nil, the viewer decodes its updates.
	bytes int
	// lossy has it acknowledge every fourth frame, three ticks late, as over datagrams. It then does not decode.
	lossy bool
}

func newMeter(t testing.TB, sectorSize float64, types ...sim.Type) *meter {
	m := &meter{rig: newRigOf(t, sectorSize, types...)}
	clientOf := func(seat tick.Seat) replicate.Client {
		if seat > 1 {
			return &onlooker{}
		}
		return m
	}
	m.stream = replicate.NewStream(m.manifest, m.codec, 7, clientOf)
	m.view = &wire.View{Layout: wire.Layout{Side: 7}, Epoch: 1}
	m.in.Joins = []tick.Join{{Seat: 1, Player: "ann"}}
	m.step(1)
	m.Add(m.PlayerEntity("ann"), sim.Position{})
	return m
}

func (m *meter) Ready(frame replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	return 1, (frame.Tick - 3) &^ 3, true
}

func (m *meter) Update(frame *wire.Frame) bool {
	update := frame.ShortUpdate()
	m.bytes += len(update)
	if m.view != nil && !m.lossy {
		if _, err := m.view.Apply(m.codec, update); err != nil {
			m.t.Fatal(err)
		}
	}
	return !m.lossy
}

// run makes a change before each of some ticks, and returns the mean size of their updates.
func (m *meter) run(ticks int, change func()) (bytes float64) {
	m.bytes = 0
	core := (*world.World)(m.World)
	for range ticks {
		change()
		out := core.Step(tick.In{})
		m.stream.Apply(&out)
		m.stream.Flush(time.Time{})
		core.Reuse(out.Frame)
	}
	return float64(m.bytes) / float64(ticks)
}

// benchmarkScene times the ticks of a scene, first on the server alone and then with a Go client. It
// also reports the bytes of a tick, divided among some entities.
func benchmarkScene(b *testing.B, name string, entities int, scene func(testing.TB) (*meter, func())) {
	for _, side := range []string{"server", "both"} {
		b.Run(name+"/"+side, func(b *testing.B) {
			m, change := scene(b)
			m.run(20, change)
			if side == "server" {
				m.view = nil
			}
			b.ReportAllocs()
			b.ResetTimer()
			b.ReportMetric(m.run(b.N, change)/float64(entities), "wire-B")
		})
	}
}
