package replicate_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type (
	Label struct {
		Text   string
		Count  int
		On     bool
		Target sim.Entity
	}
	Mark   struct{}
	Secret struct{ Gold int }
	Plan   struct{ Step int }
	Note   struct{ Text string }
)

const sectorSize = 100

func gameOf(kind sim.Kind) sim.Game {
	kind.Name, kind.SectorSize, kind.Systems = "yard", sectorSize, []sim.System{motion.Steer, motion.Move}
	return sim.Game{Name: "test", Worlds: []sim.Kind{kind}, Types: []sim.Type{
		motion.Types(),
		sim.Component[Label]("label", sim.Replicated),
		sim.Component[Mark]("mark", sim.Replicated),
		sim.Component[Secret]("secret", sim.OwnerOnly),
		sim.Component[Plan]("plan"),
		sim.Command[Note]("note"),
		sim.Message[Note]("note"),
	}}
}

// start makes a world with one player in it, who stands in the middle of sector 0, 0.
func start(t *testing.T, handlers ...sim.Handler) (*orrerytest.Game, *sim.World, *orrerytest.Player) {
	spawn := sim.OnJoin(func(w *sim.World, player sim.Entity) { w.Add(player, middleOf(0, 0)) })
	g := orrerytest.Start(t, gameOf(sim.Kind{Handlers: append(handlers, spawn)}))
	return g, g.World(), g.Join("ann")
}

func middleOf(x, y int) sim.Position {
	return sim.Position{X: float64(x*sectorSize + sectorSize/2), Y: float64(y*sectorSize + sectorSize/2)}
}

// seen returns a component as a view holds it, or nil.
func seen[T any](view *client.View, e sim.Entity) *T {
	if value, ok := client.Get[T](view, e); ok {
		return &value
	}
	return nil
}

var byContents = cmp.Transformer("All", func(p tick.Parts) []tick.Part { return slices.Collect(p.All) })

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), byContents); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// rig is a world and its stream, for the tests that look at bytes, chunks and cells.
type rig struct {
	*sim.World
	t        testing.TB
	manifest *schema.Manifest
	stream   *replicate.Stream
	codec    *wire.Codec
	taps     []*tap // by seat, from 1
	in       tick.In
}

// tap is a client that keeps what it is sent.
type tap struct {
	rig       *rig
	self      sim.Entity
	stalled   bool
	updates   [][]byte
	reliables []byte // for the next update
	results   []uint64
	view      wire.View
	rewritten int // slots, by the last update

	lossy     bool
	datagrams [][]byte // of the last frame
	acked     uint64
}

func newRig(t testing.TB) *rig { return newRigOf(t, sectorSize) }

func newRigOf(t testing.TB, sectorSize float64, moreTypes ...sim.Type) *rig {
	declared := gameOf(sim.Kind{Unsaved: true}) // or else it would pause, since nothing saves it
	declared.Worlds[0].SectorSize = sectorSize
	declared.Types = append(declared.Types, moreTypes...)
	rules, err := game.Compile(declared)
	if err != nil {
		t.Fatal(err)
	}
	core := world.New(rules, world.Config{Kind: rules.Kinds[0], Listened: func(reflect.Type) bool { return false }})
	r := &rig{World: (*sim.World)(core), t: t, manifest: &rules.Manifest, codec: wire.NewCodec(&rules.Manifest)}
	r.stream = replicate.NewStream(&rules.Manifest, r.codec, core.Kind().Side(), func(seat tick.Seat) replicate.Client { return r.taps[seat-1] })
	return r
}

func (r *rig) step(ticks int) {
	for range ticks {
		out := (*world.World)(r.World).Step(r.in)
		same(r.t, "mistakes", out.Failures, nil)
		r.in = tick.In{}
		r.stream.Apply(&out)
		r.stream.Flush(time.Time{})
	}
}

func (r *rig) join(components ...any) *tap {
	c := &tap{rig: r}
	c.enter()
	r.taps = append(r.taps, c)
	r.in.Joins = []tick.Join{{Seat: tick.Seat(len(r.taps)), Player: fmt.Sprint(len(r.taps))}}
	r.step(1)
	c.self = r.PlayerEntity(sim.PlayerID(fmt.Sprint(len(r.taps))))
	r.Add(c.self, components...)
	r.step(1)
	return c
}

// enter empties the view, as a client does on a new connection.
func (c *tap) enter() { c.view = wire.View{Layout: wire.Layout{Side: 7}, Epoch: c.view.Epoch + 1} }

func (c *tap) Ready(replicate.FrameInfo) (uint64, uint64, bool) {
	return c.view.Epoch, c.acked, !c.stalled
}
func (c *tap) Message(reliable []byte)            { c.reliables = append(c.reliables, reliable...) }
func (c *tap) Result(result tick.ReliableMessage) { c.results = append(c.results, result.Command) }

func (c *tap) Update(frame *wire.Frame) bool {
	if c.lossy && c.scatter(frame) {
		return false
	}
	message := append(frame.ShortUpdate(), c.reliables...)
	c.reliables = nil
	c.updates = append(c.updates, slices.Clone(message))
	before := slices.Clone(c.view.Slots)
	if _, err := c.view.Apply(c.rig.codec, message); err != nil {
		c.rig.t.Fatal(err)
	}
	c.rewritten = 0
	for i, cell := range c.view.Slots {
		if i >= len(before) || !slices.Equal(listed(cell), listed(before[i])) {
			c.rewritten++
		}
	}
	return true
}

func (c *tap) last() []byte { return c.updates[len(c.updates)-1] }

// listed returns the records of some cells, one after the other.
func listed(cells ...wire.Records) (records []tick.Record) {
	for _, cell := range cells {
		records = slices.AppendSeq(records, cell.All())
	}
	return records
}
