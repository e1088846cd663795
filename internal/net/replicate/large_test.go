package replicate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	Offer struct {
		Name         string
		Price, Count int
	}
	Market struct{ Offers sim.List[Offer] }
	Log    struct{ Lines sim.List[string] }
	Book   struct{ Text string }
	Grid   struct{ Tiles [64][64]uint8 }
	Strip  struct{ Tiles sim.List[uint8] }
	Rows   struct{ Tiles sim.List[sim.List[uint16]] }
)

var largeTypes = []sim.Type{
	sim.Component[Market]("market", sim.Replicated),
	sim.Component[Log]("log", sim.Replicated),
	sim.Component[Book]("book", sim.Replicated),
	sim.Component[Grid]("grid", sim.Replicated),
	sim.Component[Strip]("strip", sim.Replicated),
	sim.Component[Rows]("rows", sim.OwnerOnly),
}

func listOf[T any](count int, item func() T) sim.List[T] {
	items := make([]T, count)
	for i := range items {
		items[i] = item()
	}
	return sim.ListOf(items...)
}

// editor makes large values, and small changes to them.
type editor struct{ *rand.Rand }

func (r editor) offer() Offer {
	return Offer{fmt.Sprint("iron sword ", 10000+r.IntN(90000)), r.IntN(100_000), r.IntN(50)}
}

func (r editor) line() string { return fmt.Sprint("the orc hits you for ", r.IntN(100)) }
func (r editor) tile() uint8  { return uint8(max(0, r.IntN(40)-30)) }

func (r editor) row() sim.List[uint16] {
	return listOf(64, func() uint16 { return 20 * uint16(r.tile()) })
}

func (r editor) replace(m *Market) { m.Offers = m.Offers.With(r.IntN(m.Offers.Len()), r.offer()) }

// addOrRemove keeps the number of offers about level.
func (r editor) addOrRemove(m *Market) {
	at := r.IntN(m.Offers.Len())
	if m.Offers.Len()%2 == 0 {
		m.Offers = m.Offers.Without(at)
		return
	}
	offers := m.Offers.Slice()
	m.Offers = sim.ListOf(offers[:at]...).Append(r.offer()).Append(offers[at:]...)
}

func (r editor) scroll(l *Log) { l.Lines = l.Lines.Without(0).Append(r.line()) }

func (r editor) write(b *Book) {
	line := r.line()
	b.Text = b.Text[min(len(line), len(b.Text)):] + line
}

func (r editor) dig(g *Grid)       { g.Tiles[r.IntN(64)][r.IntN(64)]++ }
func (r editor) digStrip(s *Strip) { s.Tiles = s.Tiles.With(r.IntN(s.Tiles.Len()), uint8(r.Int())) }

func (r editor) digRows(s *Rows) {
	y := r.IntN(s.Tiles.Len())
	s.Tiles = s.Tiles.With(y, s.Tiles.At(y).With(r.IntN(64), uint16(r.IntN(500))))
}

// editing returns a scene in which the player has a value, and edits it in each tick.
func editing[T any](value T, edit func(*T)) func(testing.TB) (*meter, func()) {
	return func(t testing.TB) (*meter, func()) {
		m := newMeter(t, 1000, largeTypes...)
		ann := m.PlayerEntity("ann")
		m.Add(ann, value)
		return m, func() { edit(sim.Col[T](m.World).Mut(ann)) }
	}
}

type namedScene struct {
	name  string
	scene func(testing.TB) (*meter, func())
}

func smallEdits() []namedScene {
	r := editor{rand.New(rand.NewPCG(1, 1))}
	market := Market{listOf(3000, r.offer)}
	var book Book
	for range 1000 {
		book.Text += r.line()
	}
	carrying := func(t testing.TB) (*meter, func()) {
		m := newMeter(t, 1000, largeTypes...)
		pedlar := m.Spawn(market, sim.Position{})
		return m, func() { m.Add(pedlar, motion.Velocity{X: r.NormFloat64() * 100}) }
	}
	return []namedScene{
		{"replace", editing(market, r.replace)},
		{"add or remove", editing(market, r.addOrRemove)},
		{"scroll", editing(Log{listOf(3000, r.line)}, r.scroll)},
		{"scroll a string", editing(book, r.write)},
		{"tile of an array", editing(Grid{}, r.dig)},
		{"tile of a list", editing(Strip{listOf(4096, r.tile)}, r.digStrip)},
		{"tile of nested lists", editing(Rows{listOf(64, r.row)}, r.digRows)},
		{"move with a list", carrying},
	}
}

func TestSmallEditOfALargeValueCostsFewBytes(t *testing.T) {
	for _, c := range smallEdits() {
		m, edit := c.scene(t)
		m.run(1, edit)
		for range 200 {
			if bytes := m.run(1, edit); bytes > 64 {
				t.Fatalf("%s: tick %d took %v bytes", c.name, m.Tick(), bytes)
			}
		}
	}
}

// BenchmarkSmallEdit times a tick in which game code makes one small change to a large value.
func BenchmarkSmallEdit(b *testing.B) {
	for _, c := range smallEdits() {
		benchmarkScene(b, c.name, 1, c.scene)
	}
}

// A client that is behind gets all the edits since its baseline at once.
func TestEditsThatPileUpCostNoMoreThanTheyDoSingly(t *testing.T) {
	for _, c := range smallEdits() {
		m, edit := c.scene(t)
		m.run(1, edit)
		for _, edits := range []int{2, 5, 10, 10, 10, 10, 40, 40} {
			bytes := m.run(1, func() {
				for range edits {
					edit()
				}
			})
			if bytes > float64(64*edits) {
				t.Errorf("%s: %d edits took %v bytes", c.name, edits, bytes)
			}
		}
	}
}

func TestSecretChangesToALargeEntityTellOthersNothing(t *testing.T) {
	m := newMeter(t, 1000, largeTypes...)
	r := editor{rand.New(rand.NewPCG(1, 1))}
	m.in.Joins = []tick.Join{{Seat: 2, Player: "bob"}}
	m.step(1)
	bob := m.PlayerEntity("bob")
	m.Add(bob, Market{listOf(100, r.offer)}, sim.Position{})
	m.step(1)
	for _, change := range []func(){
		func() { m.Add(bob, Rows{listOf(9, r.row)}) },
		func() { r.digRows(sim.Col[Rows](m.World).Mut(bob)) },
		func() { sim.Col[Rows](m.World).Remove(bob) },
	} {
		same(t, "bytes", m.run(1, change), emptyUpdate)
	}
}
