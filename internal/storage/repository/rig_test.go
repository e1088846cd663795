package repository_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

type (
	Item    struct{ Serial int }
	Recipes struct{ Known sim.List[int] }
	// Parcel is a durable event, and Buy a durable command that spawns an item.
	Parcel struct{ Serial int }
	Buy    struct{ Serial int }
	Alarm  struct{ Number int }
)

// rate is the ticks in a second, and idle those after which a sector that nobody is near falls asleep.
const rate, idle = 4, 5 * rate

// gameOf makes a game whose sectors are 10 wide, with 5 by 5 awake around a player. Players start at 5, 5.
func gameOf(kind sim.Kind) sim.Game {
	kind.Name, kind.TickRate, kind.SectorSize, kind.ViewRadius = "land", rate, 10, 1
	kind.Handlers = append([]sim.Handler{
		sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, at(5, 5)) }),
		sim.OnCommand(func(w *sim.World, _ sim.Entity, b Buy) error { w.Spawn(Item(b)); return nil }),
		sim.OnPost(func(w *sim.World, player sim.Entity, p Parcel) {
			if player == 0 {
				w.Spawn(Item(p))
			} else {
				w.SpawnIn(player, Item(p))
			}
		}),
	}, kind.Handlers...)
	return sim.Game{Name: "test", Worlds: []sim.Kind{kind}, Types: []sim.Type{
		sim.Component[Item]("item", sim.Replicated), sim.Event[Parcel]("parcel", sim.Durable), sim.Event[Alarm]("alarm"),
		sim.Component[Recipes]("recipes"), sim.Command[Buy]("buy", sim.Durable), sim.Message[Alarm]("alarm"),
	}}
}

func at(x, y float64) sim.Position { return sim.Position{X: x, Y: y} }

// rig runs one world against a store, which does nothing until the test says so.
type rig struct {
	t     testing.TB
	store store.Store
	rules *rules.Game
	key   string
	runs  uint64
	seat  tick.Seat
	// movementInterval takes effect at the next crash.
	movementInterval int

	repo    *repository.Repository
	saves   *repository.WorldSaves
	core    *world.World
	w       *sim.World
	in      tick.In // of the next tick
	unsaved []*tick.Save
	wanted  []tick.Sector
}

func start(t testing.TB, kind sim.Kind) *rig { return startOn(t, memory.New(), gameOf(kind), "0") }

func startOn(t testing.TB, s store.Store, g sim.Game, key string) *rig {
	t.Helper()
	compiled, err := game.Compile(g)
	must(t, err)
	r := &rig{t: t, store: s, rules: compiled, key: key, runs: uint64(key[0]) << 32}
	r.in.Date = 1_000_000
	r.crash()
	return r
}

// crash forgets all that is not in the store, and starts again from that.
func (r *rig) crash() {
	r.t.Helper()
	var err error
	r.runs++
	config := world.Config{Kind: r.rules.Kinds[0], Key: r.key, Instance: r.runs, Listened: func(reflect.Type) bool { return true }}
	config.MovementInterval = r.movementInterval
	r.repo, err = repository.Open(r.t.Context(), r.rules, r.store)
	must(r.t, err)
	r.saves, config.Snapshot, err = r.repo.Load(r.t.Context(), config.Kind, r.key)
	must(r.t, err)
	r.core = world.New(r.rules, config)
	r.w, r.in, r.unsaved, r.wanted = (*sim.World)(r.core), tick.In{Date: r.in.Date}, nil, nil
}

// step runs a tick that the store does not hear of yet.
func (r *rig) step() tick.Out {
	r.t.Helper()
	out := r.core.Step(r.in)
	r.in = tick.In{Date: r.in.Date + 1000/rate, Saved: r.in.Saved}
	for _, mistake := range out.Failures {
		r.t.Errorf("tick %d: %s", out.Tick, &mistake)
	}
	r.wanted = append(r.wanted, out.Loads...)
	if out.Save != nil {
		r.unsaved = append(r.unsaved, out.Save)
	}
	return out
}

func (r *rig) commit() {
	r.t.Helper()
	for _, s := range r.unsaved {
		must(r.t, r.saves.Commit(r.t.Context(), s))
		r.in.Saved = s.Number
	}
	r.unsaved = nil
}

// read returns the sectors that have been asked for.
func (r *rig) read() []tick.SectorContents {
	r.t.Helper()
	loaded, unreadable, err := r.saves.Sectors(r.t.Context(), r.wanted)
	must(r.t, errors.Join(unreadable, err))
	r.wanted = nil
	return loaded
}

func (r *rig) load() { r.in.Sectors = append(r.in.Sectors, r.read()...) }

// fetch gives the world its own posts if seat is 0, or else a player's.
func (r *rig) fetch(seat tick.Seat, player string) {
	r.t.Helper()
	deliveries, unreadable, err := r.saves.Posts(r.t.Context(), seat, player)
	must(r.t, errors.Join(unreadable, err))
	r.in.Posts = append(r.in.Posts, deliveries...)
}

// run runs ticks with a store that keeps up, and returns what they saved.
func (r *rig) run(ticks int) (saves []*tick.Save) {
	r.t.Helper()
	for range ticks {
		r.step()
		saves = append(saves, r.unsaved...)
		r.commit()
		r.load()
		r.fetch(0, "")
	}
	return saves
}

// join has a player come in the next tick.
func (r *rig) join(player string) tick.Seat {
	r.t.Helper()
	character, err := r.repo.Character(r.t.Context(), player)
	must(r.t, err)
	r.seat++
	r.in.Joins = append(r.in.Joins, tick.Join{Seat: r.seat, Player: player, Character: character})
	return r.seat
}

// settle brings a player in, and waits until all around them is awake and saved.
func (r *rig) settle(player string) (tick.Seat, sim.Entity) {
	r.t.Helper()
	seat := r.join(player)
	r.run(2 * rate)
	return seat, r.w.PlayerEntity(sim.PlayerID(player))
}

func (r *rig) leave(seat tick.Seat) { r.in.Leaves = append(r.in.Leaves, tick.Leave{Seat: seat}) }

func (r *rig) buy(seat tick.Seat, serial int) {
	r.in.Acts = append(r.in.Acts, tick.Act{Seat: seat, Kind: tick.Command, Number: uint64(serial), Value: &Buy{serial}})
}

// awake returns the serials of the items in memory, sorted.
func (r *rig) awake() (serials []int) {
	items := sim.Col[Item](r.w)
	for e := range sim.Join(items) {
		serials = append(serials, items.Get(e).Serial)
	}
	slices.Sort(serials)
	return serials
}

// filed is an entity in the store.
type filed struct {
	tick.Entity
	home   tick.Place
	player string
}

// stored reads every entity in the store: of all worlds, all sectors and all characters.
func (r *rig) stored() (all []filed) {
	r.t.Helper()
	shapes, err := r.store.Shapes(r.t.Context())
	must(r.t, err)
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	coder := codec.NewCodec(&r.rules.Catalogue, texts)
	must(r.t, r.store.Scan(r.t.Context(), store.Visitor{
		Row: func(_ tick.WorldID, row store.Row) error {
			entities, err := coder.DecodeEntities(row.Data)
			for _, e := range entities {
				all = append(all, filed{Entity: e, home: codec.PlaceOf(row.Home)})
			}
			return err
		},
		Character: func(c store.Character) error {
			character, err := coder.DecodeCharacter(c.Data)
			for _, e := range character.Entities {
				all = append(all, filed{Entity: e, player: c.Player})
			}
			return err
		},
	}))
	return all
}

// storedItems returns the serials of the items in the store, sorted.
func (r *rig) storedItems() (serials []int) {
	r.t.Helper()
	for _, e := range r.stored() {
		for _, component := range e.Components {
			if item, ok := component.(*Item); ok {
				serials = append(serials, item.Serial)
			}
		}
	}
	slices.Sort(serials)
	return serials
}

// written counts the rows and the characters in some saves.
func written(saves []*tick.Save) (count int) {
	for _, s := range saves {
		count += len(s.Rows) + len(s.Characters) + len(s.Generated)
	}
	return count
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
