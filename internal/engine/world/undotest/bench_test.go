package undotest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// BenchmarkUndo times a whole tick with one command, which writes to ten entities chosen anew from all the world's.
// The command that is kept shows how much of the time is the writes' own, and not the undo's. The time after
// the handler's return is that of the rollback and of the rest of the tick.
func BenchmarkUndo(b *testing.B) {
	for _, kind := range []sim.Kind{{Name: "unsaved", Unsaved: true}, {Name: "saved"}} {
		for _, count := range []int{1000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", kind.Name, count), func(b *testing.B) {
				crowd := newCrowd(b, kind, count)
				b.Run("undone", func(b *testing.B) { crowd.measure(b, errRefused) })
				b.Run("kept", func(b *testing.B) { crowd.measure(b, nil) })
			})
		}
	}
}

// crowd is a world full of entities, with one player.
type crowd struct {
	compiled *rules.Game
	world    *world.World
	entities []sim.Entity
	in       tick.In
	result   error     // What the command returns.
	returned time.Time // When it last did.
}

func newCrowd(b *testing.B, kind sim.Kind, count int) *crowd {
	c, random := &crowd{}, rand.New(rand.NewPCG(1, 1))
	kind.Handlers = []sim.Handler{sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Act) error {
		counters := sim.Col[Counter](w)
		for range 10 {
			counters.Mut(pick(random, c.entities...)).N++
		}
		c.returned = time.Now()
		return c.result
	})}
	compiled, err := game.Compile(sim.Game{Name: "crowd", Worlds: []sim.Kind{kind}, Types: []sim.Type{
		sim.Component[Counter]("counter", sim.Replicated),
		sim.Command[Act]("act"),
	}})
	if err != nil {
		b.Fatal(err)
	}
	c.compiled = compiled
	c.world = world.New(compiled, world.Config{Kind: compiled.Kinds[0], Listened: func(reflect.Type) bool { return false }})
	side := int(math.Sqrt(float64(count)))
	for i := range count {
		at := sim.Position{X: float64(i % side * 32), Y: float64(i / side * 32)}
		c.entities = append(c.entities, (*sim.World)(c.world).Spawn(at, Counter{}))
	}
	c.in.Joins = []tick.Join{{Seat: 1, Player: "ann"}}
	c.step()
	c.in.Joins = nil
	for range 60 { // The first frame and the first save hold every entity.
		c.step()
	}
	c.in.Acts = []tick.Act{{Seat: 1, Kind: tick.Command, Type: commandNumber(&compiled.Manifest, &Act{}), Value: &Act{}}}
	return c
}

func (c *crowd) step() tick.Out {
	out := c.world.Step(c.in)
	c.world.Reuse(out.Frame)
	if out.Save != nil {
		c.in.Saved = out.Save.Number
	}
	return out
}

func (c *crowd) measure(b *testing.B, result error) {
	c.result = result
	want := ""
	if result != nil {
		want = result.Error()
	}
	var afterwards time.Duration
	b.ReportAllocs()
	for b.Loop() {
		c.in.Acts[0].Number++
		if answer := c.step().ReliableMessages[0]; answer.Error != want {
			b.Fatalf("the command was answered with %q, want %q", answer.Error, want)
		}
		afterwards += time.Since(c.returned)
	}
	b.ReportMetric(float64(afterwards.Nanoseconds())/float64(b.N), "ns-after-return/op")
}

// BenchmarkCheckpoint times each step from a saved world to its copy. Only the first needs the world's turn.
func BenchmarkCheckpoint(b *testing.B) {
	for _, count := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			crowd := newCrowd(b, sim.Kind{Name: "saved"}, count)
			coder := newCodec(crowd.compiled)
			checkpoint := crowd.world.Checkpoint()
			encoded := coder.EncodeCheckpoint(checkpoint)
			measure := func(name string, step func()) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						step()
					}
					b.ReportMetric(float64(len(encoded))/float64(count), "bytes/entity")
				})
			}
			measure("copy", func() { crowd.world.BeginCheckpoint() })
			finish := crowd.world.BeginCheckpoint()
			measure("list", func() { finish() })
			measure("encode", func() { coder.EncodeCheckpoint(checkpoint) })
			measure("decode", func() {
				if _, err := coder.DecodeCheckpoint(encoded); err != nil {
					b.Fatal(err)
				}
			})
			measure("restore", func() {
				world.New(crowd.compiled, world.Config{Kind: crowd.compiled.Kinds[0], Checkpoint: checkpoint})
			})
		})
	}
}
