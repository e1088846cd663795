package replicate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestEveryViewIsWhatItsPlayerMaySee(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newPlay(t, seed)
			for range 250 {
				p.tick()
				for _, seat := range p.seats {
					p.check(seat)
				}
			}
			if p.shown < 1000 || p.hidden < 1000 || p.returns < 10 {
				t.Errorf("only %d entities were shown and %d hidden, and %d players came back, which tests little", p.shown, p.hidden, p.returns)
			}
		})
	}
}

// play does random things to a world.
type play struct {
	*rand.Rand
	t     *testing.T
	g     *orrerytest.Game
	w     *sim.World
	kind  sim.Kind
	seats []*seat
	all   []sim.Entity
	gaits map[sim.Entity]*gait
	// pickedUpWith has the Audience that each child had as it last stopped being a root.
	pickedUpWith  map[sim.Entity]string
	shown, hidden int
	returns       int
	loss          float64
}

// newPlay starts a game. From seed 6 on, its players lose datagrams.
func newPlay(t *testing.T, seed uint64, moreTypes ...sim.Type) *play {
	kind := sim.Kind{ViewRadius: 1 + int(seed%2), SeeAll: seed%6 == 5}
	declared := gameOf(kind)
	declared.Types = append(declared.Types, moreTypes...)
	g := orrerytest.Start(wildNumbers{t}, declared)
	p := &play{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, g: g, w: g.World(), kind: kind, pickedUpWith: map[sim.Entity]string{}, gaits: map[sim.Entity]*gait{}}
	if seed >= 6 {
		p.loss = 0.15
	}
	return p
}

type seat struct {
	*orrerytest.Player
	stalledUntil uint64
}

type gait struct {
	velocity space.Vec
	turn     float64
	stopGo   bool
}

func oneOf[T any](p *play, choices ...T) T { return choices[p.IntN(len(choices))] }

func (p *play) tick() {
	for range p.IntN(8) {
		p.meddle()
		p.all = slices.DeleteFunc(p.all, func(e sim.Entity) bool { return !p.w.Alive(e) })
	}
	p.move()
	if len(p.seats) > 3 && p.IntN(10) == 0 {
		i := p.IntN(len(p.seats))
		p.seats[i].Leave()
		p.seats = slices.Delete(p.seats, i, i+1)
	}
	for _, s := range p.seats {
		if s.stalledUntil <= p.w.Tick() && p.IntN(12) == 0 {
			s.stalledUntil = p.w.Tick() + oneOf[uint64](p, 1, 1, 2, 5, 20)
		}
		s.SetStalled(s.stalledUntil > p.w.Tick())
		if p.IntN(30) == 0 {
			s.Drop()
		}
	}
	// Now and then it is one whose old connection the server still believes in.
	if i := slices.IndexFunc(p.seats, func(s *seat) bool { return s.Err() != nil || p.IntN(50) == 0 }); i >= 0 && p.IntN(3) == 0 {
		p.reconnect(p.seats[i])
	} else if len(p.seats) < 5 && p.IntN(3) == 0 {
		s := &seat{Player: p.g.Join(sim.PlayerID(fmt.Sprint(p.w.Tick())))}
		p.seats, p.all = append(p.seats, s), append(p.all, s.Entity())
		if p.loss > 0 {
			s.SetLoss(p.loss)
		}
	} else {
		p.g.Step(1)
	}
	p.all = slices.DeleteFunc(p.all, func(e sim.Entity) bool { return !p.w.Alive(e) })
}

func (p *play) reconnect(s *seat) {
	self := s.Entity()
	s.stalledUntil = 0
	s.SetStalled(false)
	expect(p, self, 0, "the error in coming back", s.Reconnect(), nil)
	expect(p, self, 0, "the player", s.Entity(), self)
	p.returns++
}

func (p *play) meddle() {
	if len(p.all) < 30 {
		p.all = append(p.all, p.w.Spawn(p.anywhere(), p.label()))
		p.gaits[p.all[len(p.all)-1]] = p.gait()
	}
	e := oneOf(p, p.all...)
	if len(p.seats) > 0 && p.IntN(4) == 0 {
		e = oneOf(p, p.seats...).Entity()
	}
	switch p.IntN(13) {
	case 0:
		if p.w.PlayerID(e) == "" {
			p.w.Destroy(e)
		}
	case 1:
		p.w.Teleport(e, p.anywhere().Vec())
	case 2:
		p.gaits[e] = p.gait()
	case 3:
		toggle(p, e, 6, p.anywhere())
	case 4:
		toggle(p, e, 3, p.label())
	case 5:
		toggle(p, e, 2, Mark{})
	case 6:
		toggle(p, e, 3, Secret{p.IntN(1000)})
	case 7:
		toggle(p, e, 2, sim.Audience{Groups: p.groups()})
	case 8:
		toggle(p, e, 5, sim.Viewer{Groups: p.groups()})
	case 9:
		toggle(p, e, 3, sim.Public{})
	case 10:
		p.putIn(oneOf(p, p.all...), e)
	case 11:
		_ = p.w.SetParent(e, 0)
	case 12:
		toggle(p, e, 3, Plan{p.Int()})
	}
}

// toggle removes a component one time in n, and otherwise sets it.
func toggle[T any](p *play, e sim.Entity, n int, value T) {
	sim.Col[T](p.w).Remove(e)
	if p.IntN(n) > 0 {
		p.w.Add(e, value)
	}
}

func (p *play) anywhere() sim.Position {
	coordinate := func() float64 {
		if p.IntN(25) == 0 {
			return oneOf(p, math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -3e10, 2e11, 0, -sectorSize)
		}
		return p.Float64()*500 - 250
	}
	return sim.Position{X: coordinate(), Y: coordinate()}
}

func (p *play) label() Label {
	long := strings.Repeat("so that frames take several datagrams ", 6)
	return Label{oneOf(p, "", "a", "höhe", long, long[1:]), oneOf[int](p, 0, 1, -9, 1e15, -1e15), p.IntN(2) == 0, sim.Entity(p.IntN(50))}
}

func (p *play) groups() (groups sim.List[string]) {
	for range p.IntN(4) {
		groups = groups.Append(oneOf(p, "red", "green", "blue", ""))
	}
	return groups
}

func (p *play) gait() *gait {
	speed := oneOf(p, 0, 0.001, 0.1, 7, 7, 30, 30, 150, 5e6, 1e9)
	return &gait{space.Vec{X: p.Float64() - 0.5, Y: p.Float64() - 0.5}.Scale(2 * speed), oneOf(p, 0, 0, 0.01, 0.3), p.IntN(4) == 0}
}

func (p *play) move() {
	positions := sim.Col[sim.Position](p.w)
	for _, e := range p.all {
		if g := p.gaits[e]; g != nil && positions.Has(e) && (!g.stopGo || p.IntN(2) == 0) {
			at := positions.Mut(e)
			*at = sim.Position(at.Vec().Add(g.velocity))
			g.velocity = g.velocity.Add(space.Vec{X: -g.velocity.Y, Y: g.velocity.X}.Scale(g.turn)).Scale(1 / math.Hypot(1, g.turn))
			if at.Vec().Len() > 400 && p.IntN(10) == 0 {
				*at = p.anywhere()
			}
		}
	}
}

// maySee is the rule of docs/guides/visibility.md, written without the engine's indexes.
func (p *play) maySee(player, e sim.Entity) bool {
	return p.w.Root(e) == player || p.near(player, p.w.Root(e)) && p.shows(player, e)
}

func (p *play) near(player, root sim.Entity) bool {
	positions := sim.Col[sim.Position](p.w)
	if p.kind.SeeAll || !positions.Has(root) {
		return true
	}
	apart := func(a, b float64) float64 {
		sector := func(x float64) float64 { return math.Floor(bounded(x, sectorSize<<30) / sectorSize) }
		return math.Abs(sector(a) - sector(b))
	}
	a, b := positions.Get(player), positions.Get(root)
	return positions.Has(player) && max(apart(a.X, b.X), apart(a.Y, b.Y)) <= float64(p.kind.ViewRadius)
}

func (p *play) shows(player, e sim.Entity) bool {
	audiences := sim.Col[sim.Audience](p.w)
	inAudience := slices.ContainsFunc(sim.Col[sim.Viewer](p.w).Get(player).Groups.Slice(), func(group string) bool {
		return group != "" && slices.Contains(audiences.Get(e).Groups.Slice(), group)
	})
	if audiences.Has(e) && !inAudience {
		return false
	}
	return p.w.Parent(e) == 0 || p.isOnShow(e) && p.shows(player, p.w.Parent(e))
}

// isOnShow reports whether a child is Public, or has an Audience other than the one it was picked up with.
func (p *play) isOnShow(e sim.Entity) bool {
	audience, has := p.describeAudience(e)
	brought, marked := p.pickedUpWith[e]
	return sim.Col[sim.Public](p.w).Has(e) || has && (!marked || brought != audience)
}

func (p *play) describeAudience(e sim.Entity) (description string, has bool) {
	audiences := sim.Col[sim.Audience](p.w)
	groups := slices.Compact(slices.Sorted(slices.Values(audiences.Get(e).Groups.Slice())))
	return fmt.Sprint(slices.DeleteFunc(groups, func(group string) bool { return group == "" })), audiences.Has(e)
}

func (p *play) putIn(child, parent sim.Entity) {
	wasRoot := p.w.Parent(child) == 0
	if p.w.SetParent(child, parent) != nil || !wasRoot {
		return
	}
	delete(p.pickedUpWith, child)
	if audience, has := p.describeAudience(child); has {
		p.pickedUpWith[child] = audience
	}
}

func bounded(x, limit float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -limit), limit)
}

// isCurrent reports whether a player should have the newest frame.
func (p *play) isCurrent(s *seat) bool {
	return s.stalledUntil < p.w.Tick() && s.Err() == nil && (p.loss == 0 || s.View().Tick() == p.w.Tick())
}

func (p *play) check(s *seat) {
	view, self := s.View(), s.Entity()
	if !p.isCurrent(s) {
		return
	}
	var want []sim.Entity
	for _, e := range p.all {
		may := p.maySee(self, e)
		expect(p, self, e, "Sees", p.w.Sees(self, e), may)
		label, mark := held[Label](p, e, may), held[Mark](p, e, may)
		secret, position := held[Secret](p, e, p.w.Root(e) == self), held[sim.Position](p, e, may)
		expect(p, self, e, "label", seen[Label](view, e), label)
		expect(p, self, e, "mark", seen[Mark](view, e), mark)
		expect(p, self, e, "secret", seen[Secret](view, e), secret)
		p.checkPosition(view, e, position)
		if !may {
			p.hidden++
			continue
		}
		p.shown++
		expect(p, self, e, "parent", view.Parent(e), p.w.Parent(e))
		// With nothing else to show, it is in view only if it has ever teleported.
		if label != nil || mark != nil || secret != nil || position != nil || p.w.Parent(e) != 0 || view.Has(e) {
			want = append(want, e)
		}
	}
	slices.Sort(want)
	expect(p, self, 0, "entities", view.Entities(), want)
	expect(p, self, 0, "tick", view.Tick(), p.w.Tick())
}

func (p *play) checkPosition(view *client.View, e sim.Entity, want *sim.Position) {
	const halfStep, furthest = 1.0 / 16, 1 << 38
	got := seen[sim.Position](view, e)
	if got == nil || want == nil || max(math.Abs(got.X-bounded(want.X, furthest)), math.Abs(got.Y-bounded(want.Y, furthest))) > halfStep {
		expect(p, view.Self(), e, "position", got, want)
	}
}

func held[T any](p *play, e sim.Entity, visible bool) *T {
	if column := sim.Col[T](p.w); visible && column.Has(e) {
		return new(column.Get(e))
	}
	return nil
}

func expect[T any](p *play, player, e sim.Entity, what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		p.t.Fatalf("tick %d, player %d, entity %d: %s is %+v, want %+v", p.w.Tick(), player, e, what, got, want)
	}
}

// wildNumbers is a test that lets a game use numbers which the wire cannot carry.
type wildNumbers struct{ *testing.T }

func (t wildNumbers) Errorf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !strings.Contains(text, "too large for clients") {
		t.Helper()
		t.Error(text)
	}
}
