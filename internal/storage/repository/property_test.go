package repository_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// thing is the model's idea of an entity.
type thing struct {
	Serial int
	Parent sim.Entity
	Placed bool
	At     sim.Position
	Timer  sim.Timer // one at most
}

// model is the whole world in plain maps, asleep or not.
type model struct {
	tick    uint64
	things  map[sim.Entity]thing
	players map[sim.Entity]string
	made    map[sim.Sector]bool
	walked  map[sim.Entity]bool // These have moved since they last changed in another way.
}

func (m model) clone() model {
	return model{m.tick, maps.Clone(m.things), maps.Clone(m.players), maps.Clone(m.made), maps.Clone(m.walked)}
}

func (m model) root(e sim.Entity) sim.Entity {
	for m.things[e].Parent != 0 {
		e = m.things[e].Parent
	}
	return e
}

// storm plays a world and its model at random.
type storm struct {
	*rig
	*rand.Rand
	model
	serial                       int
	handoverCharacter, committed model // as of the save in flight, and of the last that the store has
	seats                        map[string]tick.Seat
	left                         map[string]uint64     // the tick in which each player last did
	reading                      []tick.SectorContents // read from the store, and not yet in the inbox
	justPlaced                   map[sim.Entity]bool   // what has been given a position in this tick
	lag                          int                   // the store takes each step in one tick of this many
}

func TestStoreHoldsExactlyTheLastCommittedTickWhateverHappens(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &storm{Rand: rand.New(rand.NewPCG(seed, 0)), seats: map[string]tick.Seat{}, left: map[string]uint64{}, lag: 1}
			s.model = model{things: map[sim.Entity]thing{}, players: map[sim.Entity]string{}, made: map[sim.Sector]bool{}}
			s.walked = map[sim.Entity]bool{}
			s.committed = s.clone()
			s.rig = start(t, sim.Kind{Large: true, Systems: []sim.System{s.play}, Handlers: []sim.Handler{
				sim.OnCreate(s.create), sim.OnSector(s.fill), sim.OnTimer(s.ring),
			}})
			s.movementInterval = int(seed%2) * 8 * rate
			s.crash()
			for range 800 {
				s.turn()
			}
			s.die()
		})
	}
}

func (s *storm) chance(oneIn int) bool { return s.IntN(oneIn) == 0 }

func (s *storm) turn() {
	s.comeAndGo()
	s.tick++
	s.justPlaced = map[sim.Entity]bool{}
	if s.step().Save != nil {
		same(s.t, "saves in flight", len(s.unsaved), 1)
		s.handoverCharacter = s.clone()
	}
	s.checkMemory()
	if s.chance(40) {
		s.lag = []int{1, 2, 5, 20}[s.IntN(4)]
	}
	if s.chance(2) {
		s.reading = append(s.reading, s.read()...)
	}
	if len(s.unsaved) > 0 && s.chance(s.lag) {
		s.commit()
		s.committed = s.handoverCharacter
		s.checkStore()
	}
	if s.chance(s.lag) {
		s.Shuffle(len(s.reading), func(i, j int) { s.reading[i], s.reading[j] = s.reading[j], s.reading[i] })
		s.in.Sectors, s.reading = s.reading, nil
	}
	if s.chance(120) {
		s.die()
	}
}

func (s *storm) die() {
	s.crash()
	s.model, s.reading = s.committed.clone(), nil
	clear(s.left)
	same(s.t, "the tick restored", s.w.Tick(), s.tick)
	for e, stored := range s.checkStore() {
		s.things[e] = stored // Movement may have been lost.
	}
	s.committed = s.clone()
}

// comeAndGo lets a player back in only when their leaving has been committed, as a server does.
func (s *storm) comeAndGo() {
	id := []string{"ann", "bob", "cy"}[s.IntN(3)]
	switch here := s.w.PlayerEntity(sim.PlayerID(id)) != 0; {
	case here && s.chance(15):
		s.leave(s.seats[id])
		s.left[id] = s.tick + 1
	case !here && s.left[id] <= s.committed.tick && s.chance(3):
		s.seats[id] = s.join(id)
	}
}

func (s *storm) create(w *sim.World, player sim.Entity) {
	s.things[player], s.players[player] = thing{Placed: true, At: at(5, 5)}, string(w.PlayerID(player))
	if s.players[player] == "ann" { // She is large enough to be saved in pieces.
		for range 60 {
			s.reparent(w, s.spawn(w), player)
		}
	}
}

func (s *storm) fill(w *sim.World, area sim.Sector, first bool) {
	same(s.t, "first", first, !s.made[area])
	s.made[area] = true
	if first && s.chance(4) {
		s.place(w, s.spawn(w), sim.Position(area.Min))
	}
}

func (s *storm) ring(_ *sim.World, e sim.Entity, _ Alarm) {
	same(s.t, "the alarm was pending", s.things[e].Timer != 0, true)
	s.edit(e, func(t *thing) { t.Timer = 0 })
}

func (s *storm) edit(e sim.Entity, change func(*thing)) {
	t := s.things[e]
	change(&t)
	s.things[e] = t
}

func (s *storm) spawn(w *sim.World) sim.Entity {
	s.serial++
	e := w.Spawn(Item{s.serial})
	_, reused := s.things[e]
	same(s.t, "an id was reused", reused, false)
	s.things[e] = thing{Serial: s.serial}
	return e
}

func (s *storm) place(w *sim.World, e sim.Entity, to sim.Position) {
	w.Teleport(e, to.Vec())
	s.justPlaced[e] = true
	delete(s.walked, e)
	s.edit(e, func(t *thing) { t.Placed, t.At = true, to })
}

func (s *storm) walk(w *sim.World, e sim.Entity) {
	if !s.things[e].Placed {
		return
	}
	position := sim.Col[sim.Position](w).Mut(e)
	position.X += float64(s.IntN(7) - 3)
	s.justPlaced[e] = true
	s.walked[e] = true
	s.edit(e, func(t *thing) { t.At = *position })
}

func (s *storm) reparent(w *sim.World, e, parent sim.Entity) {
	if w.SetParent(e, parent) != nil {
		return
	}
	carries := func(holder sim.Entity) bool {
		return holder != 0 && (s.things[s.root(holder)].Placed || slices.Contains(w.Players(), s.root(holder)))
	}
	root, takenAlong := s.things[s.root(e)], !carries(s.things[e].Parent) && carries(parent)
	s.edit(e, func(t *thing) {
		switch {
		case takenAlong:
			t.Placed, t.At = false, sim.Position{}
		case parent == 0 && t.Parent != 0 && root.Placed && (!t.Placed || !s.justPlaced[e]):
			t.Placed, t.At = true, root.At
			s.justPlaced[e] = true
		}
		t.Parent = parent
	})
}

// play is the system that does a few things to what is awake.
func (s *storm) play(w *sim.World) {
	for range s.IntN(4) {
		anywhere := at(float64(s.IntN(160)-80), float64(s.IntN(60)-30))
		items, players := slices.Collect(sim.Join(sim.Col[Item](w))), w.Players()
		if len(items) == 0 || s.chance(8) {
			s.place(w, s.spawn(w), anywhere)
			continue
		}
		e, other := items[s.IntN(len(items))], items[s.IntN(len(items))]
		if len(players) > 0 && s.chance(3) {
			other = players[s.IntN(len(players))]
		}
		s.act(w, e, other, anywhere)
	}
}

// act does something to an item, or to another entity, which may be a player.
func (s *storm) act(w *sim.World, e, other sim.Entity, anywhere sim.Position) {
	switch s.IntN(18) {
	case 12, 13, 14, 15, 16, 17:
		s.walk(w, other)
	case 0, 1, 2:
		s.place(w, other, sim.Position(s.things[other].At.Vec().Add(space.Vec{X: float64(s.IntN(21) - 10), Y: float64(s.IntN(11) - 5)})))
	case 3:
		s.place(w, other, anywhere)
	case 4:
		s.reparent(w, e, other)
	case 5, 6: // a drop
		where := s.things[s.root(e)].At
		s.reparent(w, e, 0)
		s.place(w, e, where)
	case 7:
		s.reparent(w, e, 0)
		s.reparent(w, s.spawn(w), other)
	case 8:
		s.reparent(w, e, 0) // so that the model finds its tree by the root
		w.Destroy(e)
		before := s.clone()
		maps.DeleteFunc(s.things, func(d sim.Entity, _ thing) bool { return before.root(d) == e })
	case 9:
		s.serial++
		sim.Col[Item](w).Mut(e).Serial = s.serial
		delete(s.walked, e)
		s.edit(e, func(t *thing) { t.Serial = s.serial })
	case 10:
		if s.chance(8) {
			sim.Col[sim.Position](w).Remove(other)
			s.edit(other, func(t *thing) { t.Placed, t.At = false, sim.Position{} })
		}
	default:
		s.edit(other, func(t *thing) {
			same(s.t, "a timer was pending", w.Cancel(t.Timer), t.Timer != 0)
			t.Timer = 0
			if !s.chance(4) {
				t.Timer = sim.After(w, other, time.Duration(s.IntN(20))*time.Second, Alarm{})
			}
		})
	}
}

// checkMemory wants all that should be awake to be so, and nothing awake that differs from the model.
func (s *storm) checkMemory() {
	items, positions, alive := sim.Col[Item](s.w), sim.Col[sim.Position](s.w), 0
	for e, want := range s.things {
		root := s.root(e)
		awake := !s.things[root].Placed || !s.w.Unloaded(s.things[root].At.Vec()) || s.w.Alive(root)
		if id := s.players[root]; id != "" {
			awake = s.w.PlayerEntity(sim.PlayerID(id)) != 0
		}
		if s.w.Alive(e) != awake {
			s.t.Fatalf("tick %d: entity %d, %+v, should be awake: %v", s.tick, e, want, awake)
		} else if awake {
			alive++
			if got := (thing{items.Get(e).Serial, s.w.Parent(e), positions.Has(e), positions.Get(e), want.Timer}); got != want {
				s.t.Fatalf("tick %d: entity %d is %+v, and should be %+v", s.tick, e, got, want)
			}
		}
	}
	if got := s.core.Table().Len(); got != alive {
		s.t.Fatalf("tick %d: %d entities are awake, and %d should be", s.tick, got, alive)
	}
}

// checkStore wants each entity of the last committed tick there once, where a load will find it, and no other.
// Under a movement interval, what has only walked may be at an earlier position in the same row.
func (s *storm) checkStore() map[sim.Entity]thing {
	got, want := map[sim.Entity]thing{}, s.committed.clone()
	for _, stored := range s.stored() {
		e := sim.Entity(stored.ID)
		root := want.root(e)
		_, twice := got[e]
		astray := stored.home.Placed && (!want.things[root].Placed || stored.home.Sector != sector.Of(want.things[root].At.Vec(), 10))
		if twice || astray || stored.player != want.players[root] {
			s.t.Fatalf("tick %d: entity %d is stored twice (%v) or in the wrong place: %+v", want.tick, e, twice, stored)
		}
		if e != 1 {
			got[e] = thingOf(stored.Entity)
		}
		if expected, ok := want.things[e]; ok && s.movementInterval > 0 && want.walked[e] {
			expected.At = got[e].At
			want.things[e] = expected
		}
	}
	if !maps.Equal(got, want.things) {
		same(s.t, fmt.Sprint("the store at tick ", want.tick), got, want.things)
	}
	return got
}

func thingOf(e tick.Entity) (t thing) {
	for _, component := range e.Components {
		switch c := component.(type) {
		case *Item:
			t.Serial = c.Serial
		case *world.Parent:
			t.Parent = sim.Entity(c.Entity)
		case *sim.Position:
			t.Placed, t.At = true, *c
		}
	}
	for _, timer := range e.Timers {
		t.Timer += sim.Timer(timer.ID)
	}
	return t
}
