package integration_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	// Item is something that must exist once. It lies in a world, or a player holds it.
	Item struct{ Serial int32 }
	// Deal is a durable command that moves an item.
	Deal struct {
		Verb, To string
		Serial   int32
	}
	// HastyDeal is the same, but not durable.
	HastyDeal Deal
	// Parcel is a durable post that carries an item.
	Parcel struct{ Serial int32 }
	// Receipt is a durable event.
	Receipt struct{ Serial int32 }
	// Note is a plain post.
	Note struct{ Text string }
)

// depot is a stage whose game has items, and more kinds of world than the yard's matches: depot is Persistent, wilds
// Large, and lobby Unsaved.
type depot struct {
	*stage
	doomed  sync.Map          // the worlds that fail in their next tick
	witness func(step string) // called in the ticks that send and receive a parcel
}

func inDepot(t *testing.T, tell func(t *testing.T, d *depot)) {
	t.Helper()
	onFakeClock(t, func(t *testing.T, s *stage) { tell(t, newDepot(s)) })
}

func newDepot(s *stage) *depot {
	d := &depot{stage: s, witness: func(string) {}}
	s.rules.Types = append(s.rules.Types,
		sim.Component[Item]("item", sim.Replicated), sim.Command[Deal]("deal", sim.Durable), sim.Command[HastyDeal]("hastyDeal"),
		sim.Event[Parcel]("parcel", sim.Durable), sim.Event[Receipt]("receipt", sim.Durable), sim.Event[Note]("note"))
	lobby := sim.Kind{
		Name: "lobby", SeeAll: true, Unsaved: true, Systems: []sim.System{motion.Steer, motion.Move, d.doom},
		Handlers: []sim.Handler{
			sim.OnStart(func(w *sim.World) { s.diary.note("start", w.ID().String()) }),
			sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Guest{}, sim.Position{}, motion.Speed{Max: 300}) }),
			sim.OnCommand(s.obey),
			sim.OnPost(func(w *sim.World, _ sim.Entity, note Note) { s.diary.note("note", w.ID().String(), note.Text) }),
		},
	}
	match := lobby
	match.Name, match.Unsaved = "yard", false
	match.Handlers = append(slices.Clone(lobby.Handlers), sim.OnCommand(d.deal), sim.OnPost(d.unpack),
		sim.OnCommand(func(w *sim.World, e sim.Entity, deal HastyDeal) error { return d.deal(w, e, Deal(deal)) }))
	kept := match
	kept.Name, kept.Persistent = "depot", true
	wilds := kept
	wilds.Name, wilds.Large, wilds.SeeAll, wilds.ViewRadius = "wilds", true, false, 1
	wilds.Handlers = append(slices.Clone(kept.Handlers), sim.OnSector(func(w *sim.World, sector sim.Sector, first bool) {
		if first && sector.X == 1 && sector.Y == 0 {
			w.Spawn(Item{1}, sim.Position(sector.Min))
		}
	}))
	s.rules.Worlds = []sim.Kind{kept, match, wilds, lobby}
	return d
}

func (d *depot) doom(w *sim.World) {
	if _, doomed := d.doomed.LoadAndDelete(w.ID().String()); doomed {
		runtime.Goexit()
	}
}

func (d *depot) deal(w *sim.World, player sim.Entity, deal Deal) error {
	switch deal.Verb {
	case "make":
		return w.SetParent(w.Spawn(Item{deal.Serial}), player)
	case "sign":
		sim.Emit(w, Receipt{deal.Serial})
		return nil
	case "write":
		sim.Post(w, worldID(deal.To), Note{"hello"})
		return nil
	}
	items := sim.Col[Item](w)
	for e := range sim.Join(items) {
		if holder := w.Parent(e); items.Get(e).Serial != deal.Serial || holder != 0 && holder != player {
			continue
		}
		switch deal.Verb {
		case "take":
			return w.SetParent(e, player)
		case "drop":
			return w.SetParent(e, 0)
		case "send":
			sim.Post(w, worldID(deal.To), Parcel{deal.Serial})
		case "give":
			sim.PostTo(w, sim.PlayerID(deal.To), Parcel{deal.Serial})
		}
		w.Destroy(e)
		d.witness("sending")
		return nil
	}
	return errors.New("no such item")
}

func (d *depot) unpack(w *sim.World, player sim.Entity, parcel Parcel) {
	_ = w.SetParent(w.Spawn(Item(parcel)), player)
	d.diary.note("unpacked", w.ID().String(), fmt.Sprint(parcel.Serial))
	d.witness("receiving")
}

func worldID(name string) sim.WorldID {
	kind, key, _ := strings.Cut(name, "/")
	return sim.WorldID{Kind: kind, Key: key}
}

// tryLogin connects to a world such as "depot/a", as a new guest if the token is empty.
func (d *depot) tryLogin(token, world string) (*client.Client, error) {
	id := worldID(world)
	return d.connectWith(d.rules, client.Options{Token: token, Params: map[string]string{"kind": id.Kind, "key": id.Key}})
}

func (d *depot) login(token, world string) *client.Client {
	d.t.Helper()
	c, err := d.tryLogin(token, world)
	must(d.t, err)
	return c
}

// guestWith makes a player who holds items.
func (d *depot) guestWith(world string, serials ...int32) *client.Client {
	d.t.Helper()
	c := d.login("", world)
	for _, serial := range serials {
		d.settle(c, Deal{Verb: "make", Serial: serial})
	}
	return c
}

// settle has a command carried out, and fails the test if it is not.
func (d *depot) settle(c *client.Client, command any) {
	d.t.Helper()
	must(d.t, c.Command(d.t.Context(), command))
}

// restart shuts the server down, and returns another for its folder that has yet to be started.
func (d *depot) restart() *depot {
	d.t.Helper()
	must(d.t, d.shutdown())
	return d.successor()
}

// crash is restart for a server that writes nothing more.
func (d *depot) crash() *depot {
	d.disk.fail("Commit")
	d.disk.fail("WriteJournals")
	_ = d.server.Shutdown(ended(d.t))
	return d.successor()
}

func (d *depot) successor() *depot {
	next := newDepot(newPipedStage(d.t))
	next.options.Data = d.options.Data
	return next
}

// saved lists the keys of the worlds of a kind that the store has.
func (d *depot) saved(kind string) string {
	d.t.Helper()
	names, err := d.disk.Worlds(d.t.Context(), kind)
	must(d.t, err)
	var keys []string
	for _, name := range names {
		keys = append(keys, name.Key)
	}
	return strings.Join(keys, " ")
}

func (d *depot) waiting(to tick.Address) int {
	d.t.Helper()
	count, err := d.disk.CountPosts(d.t.Context(), to)
	must(d.t, err)
	return count
}

// wantNoWorldRunning relies on a saved world saving twice a minute, whether or not it has changed.
func (d *depot) wantNoWorldRunning() {
	d.t.Helper()
	before := d.disk.commits.Load()
	pass(32 * time.Second)
	wantEqual(d.t, "commits once every world should have closed", d.disk.commits.Load()-before, 0)
}

// pass lets time go by on the fake clock.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func itemsOf(v *client.View, holder sim.Entity) (serials []int32) {
	for e, item := range client.All[Item](v) {
		if v.Parent(e) == holder {
			serials = append(serials, item.Serial)
		}
	}
	slices.Sort(serials)
	return serials
}

func held(c *client.Client) []int32  { return itemsOf(c.View(), c.View().Self()) }
func lying(c *client.Client) []int32 { return itemsOf(c.View(), 0) }

func wantItems(t *testing.T, what string, got []int32, want ...int32) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got the items %v, want %v", what, got, want)
	}
}

// inBackground runs work, and returns its result to come.
func inBackground(work func() error) chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}
