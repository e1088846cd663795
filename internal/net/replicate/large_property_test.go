package replicate_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// Hoard mixes every kind of leaf, with enough numbers for them to be compared as memory.
type Hoard struct {
	Open   bool
	Shelf  [30]Bin
	Height float64 `orrery:"step=0.01,smooth"`
	Maybe  sim.Optional[sim.List[Offer]]
	Floor  [50]uint8
}

type Bin struct {
	Full  bool
	Count int32
	Tag   string
}

func TestLargeValuesAndManyComponentsArriveExactly(t *testing.T) {
	types := slices.Concat(largeTypes, declareStats(stats))
	types = append(types, sim.Component[Hoard]("hoard", sim.Replicated))
	for _, seed := range []uint64{0, 6, 11} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newPlay(t, seed, types...)
			compared := 0
			for range 200 {
				for range min(len(p.all), p.IntN(24)) {
					p.edit(oneOf(p, p.all[max(len(p.all)-12, 0):]...))
				}
				for _, e := range p.all {
					if hoards := sim.Col[Hoard](p.w); hoards.Has(e) {
						hoards.Mut(e).Height = 30 * math.Sin(float64(p.w.Tick())/float64(3+e%20))
					}
				}
				p.tick()
				for _, s := range p.seats {
					if p.isCurrent(s) {
						compared += p.checkLarge(s)
					}
				}
			}
			if compared < 300 {
				t.Errorf("only %d markets were compared, which tests little", compared)
			}
		})
	}
}

// someStats has components from both words of a slot's set of components.
var someStats = slices.Concat(stats[:5], stats[50:60], stats[97:])

// edit makes a random change to a large value of an entity, or to some of its many components.
func (p *play) edit(e sim.Entity) {
	r := editor{p.Rand}
	switch p.IntN(10) {
	case 0, 1:
		change(p, e, func(m *Market) { m.Offers = shuffle(p, m.Offers, r.offer) })
	case 2:
		change(p, e, func(l *Log) { l.Lines = shuffle(p, l.Lines, r.line) })
	case 3:
		change(p, e, func(b *Book) {
			b.Text = string(shuffle(p, sim.ListOf([]byte(b.Text)...), func() byte { return 'a' + r.tile() }).Slice())
		})
	case 4:
		change(p, e, func(s *Strip) { s.Tiles = shuffle(p, s.Tiles, r.tile) })
	case 5:
		change(p, e, func(s *Rows) {
			s.Tiles = shuffle(p, s.Tiles, func() sim.List[uint16] { return sim.ListOf(uint16(p.Int()), 7) })
		})
	case 6, 7:
		change(p, e, p.rummage)
	default:
		for range oneOf(p, 1, 1, 3, 20) {
			oneOf(p, someStats...).set(p.w, e, p.IntN(3))
		}
		if p.IntN(10) == 0 {
			oneOf(p, someStats...).remove(p.w, e)
		}
	}
}

// change edits a component, which it adds if necessary. Now and then it removes it instead.
func change[T any](p *play, e sim.Entity, edit func(*T)) {
	column := sim.Col[T](p.w)
	value := column.Get(e)
	edit(&value)
	column.Set(e, value)
	if p.IntN(25) == 0 {
		column.Remove(e)
	}
}

// shuffle makes a few random edits to a list.
func shuffle[T any](p *play, list sim.List[T], item func() T) sim.List[T] {
	items := list.Slice()
	for range oneOf(p, 1, 1, 2, 6) {
		if len(items) < 2 {
			items = listOf(oneOf(p, 2, 10, 40, 127), item).Slice()
		}
		i, j := p.IntN(len(items)), p.IntN(len(items))
		switch p.IntN(13) {
		case 0, 1:
			items[i] = item()
		case 2, 3:
			items = slices.Insert(items, i, item())
		case 4, 5:
			items = slices.Delete(items, i, i+1)
		case 6, 7:
			items = append(items[1:], item())
		case 8, 9:
			items[i], items[j] = items[j], items[i]
		case 10:
			items = slices.Concat(items[i:], items[:i])
		case 11:
			items = slices.Insert(items, i, items[j:min(j+5, len(items))]...)
		default:
			items = items[:i]
		}
	}
	return sim.ListOf(items...)
}

func (p *play) rummage(h *Hoard) {
	for range oneOf(p, 1, 1, 3, 60) {
		bin := &h.Shelf[p.IntN(len(h.Shelf))]
		switch p.IntN(6) {
		case 0:
			h.Open = !h.Open
		case 1:
			bin.Full = !bin.Full
		case 2:
			bin.Count = oneOf[int32](p, 0, 1, 256, 1<<24, -1)
		case 3:
			bin.Tag = oneOf(p, "", "a", "nails")
		case 4:
			h.Floor[p.IntN(len(h.Floor))]++
		default:
			h.Maybe = sim.Some(listOf(p.IntN(4), editor{p.Rand}.offer))
		}
	}
}

// checkLarge compares a player's view with the truth, and counts the markets that were in it.
func (p *play) checkLarge(s *seat) (markets int) {
	view, self := s.View(), s.Entity()
	for _, e := range p.all {
		may := p.maySee(self, e)
		markets += expectSeen[Market](p, view, e, may)
		expectSeen[Log](p, view, e, may)
		expectSeen[Book](p, view, e, may)
		expectSeen[Strip](p, view, e, may)
		expectSeen[Rows](p, view, e, p.w.Root(e) == self)
		p.checkPosition(view, e, held[sim.Position](p, e, may))

		got, want := seen[Hoard](view, e), held[Hoard](p, e, may)
		if got != nil && want != nil && math.Abs(got.Height-want.Height) <= 0.005000001 {
			got.Height = want.Height
		}
		expect(p, self, e, "hoard", got, want)
		for _, stat := range someStats {
			got, isSeen := stat.seen(view, e)
			want, isHeld := stat.held(p.w, e)
			if isSeen != (isHeld && may) || isSeen && got != want {
				p.t.Fatalf("tick %d, entity %d: a stat is %d, %v, want %d", p.w.Tick(), e, got, isSeen, want)
			}
		}
	}
	return markets
}

func expectSeen[T any](p *play, view *client.View, e sim.Entity, visible bool) (count int) {
	got := seen[T](view, e)
	expect(p, view.Self(), e, "a large value", got, held[T](p, e, visible))
	if got == nil {
		return 0
	}
	return 1
}
