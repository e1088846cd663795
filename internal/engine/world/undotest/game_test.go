package undotest

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// The components and resources cover each way in which a column logs its old values.
type (
	Counter struct{ N, Team int }
	Slab    struct{ Cells [12]int }
	Mark    struct{}
	Heat    struct{ Degrees int }
	Label   struct {
		Text   string
		Tags   sim.List[string]
		Friend sim.Entity
		Rank   sim.Optional[int]
	}

	Bank  struct{ Gold int }
	Diary struct{ Lines sim.List[string] }
)

// Each command, event and message carries the seed of the script that handles it.
type (
	Act      struct{ Seed uint32 }
	Buy      struct{ Seed uint32 }
	Noise    struct{ Seed uint32 }
	Result   struct{ Seed uint32 }
	Alarm    struct{ Seed uint32 }
	Letter   struct{ Seed uint32 }
	Parcel   struct{ Seed uint32 }
	Question struct{ Seed uint32 }
	Answer   struct{ Seed uint32 }
)

const (
	tickRate    = 5 // A sector then falls asleep within a short run.
	sectorSize  = 100
	maxEntities = 400
)

// homes are the kinds of the world under test. The seeds take them in turn.
var homes = []sim.Kind{
	{Persistent: true, Large: true},
	{Persistent: true},
	{Unsaved: true, SeeAll: true},
}

var declarations = []sim.Type{
	motion.Types(),
	sim.Component[Counter]("counter", sim.Replicated),
	sim.Component[Slab]("slab", sim.OwnerOnly),
	sim.Component[Mark]("mark", sim.Replicated),
	sim.Component[Heat]("heat", sim.Transient),
	sim.Component[Label]("label", sim.Replicated),
	sim.Resource[Bank]("bank", sim.Replicated),
	sim.Resource[Diary]("diary"),
	sim.Command[Act]("act", sim.ForSpectators),
	sim.Command[Buy]("buy", sim.Durable),
	sim.Event[Noise]("noise"),
	sim.Event[Result]("result", sim.Durable),
	sim.Event[Alarm]("alarm"),
	sim.Event[Letter]("letter"),
	sim.Event[Parcel]("parcel", sim.Durable),
	sim.Event[Question]("question"),
	sim.Event[Answer]("answer"),
	sim.Message[Noise]("noise"),
	sim.Message[Result]("result"),
}

// game returns the rules, in which every system and handler plays a script.
func (r *run) game() sim.Game {
	walls, err := space.NewMap(space.Rect(40, -60, 10, 90), space.Circle(space.Vec{X: -50, Y: 30}, 15))
	if err != nil {
		r.t.Fatal(err)
	}
	home := r.home
	home.Name = "home"
	home.TickRate = tickRate
	home.SectorSize = sectorSize
	home.ViewRadius = 1
	home.MaxRewind = time.Second
	home.MaxSpectators = 100
	home.MaxEntities = maxEntities
	home.Map = walls
	home.Systems = []sim.System{r.system(1), motion.Steer, motion.Move, r.visit, r.system(2)}
	home.Handlers = slices.Concat(r.playerHandlers(), r.eventHandlers(), r.postHandlers())
	if home.Large {
		home.Handlers = append(home.Handlers, r.onSector(0), r.onSector(1))
	}
	return sim.Game{
		Name: "undo", Types: declarations,
		Worlds: []sim.Kind{home, {Name: "meadow"}, {Name: "arena", MaxPlayers: 4}},
		Queues: []sim.Queue{{Name: "duel", Kind: "arena", Min: 2, Max: 4}},
	}
}

func (r *run) playerHandlers() []sim.Handler {
	return []sim.Handler{
		sim.OnAdmit(func(w *sim.World, login sim.Login) error {
			return r.play(w, r.joinCall("OnAdmit", login.Player), 0)
		}),
		sim.OnCreate(r.onArrival("OnCreate")),
		sim.OnJoin(r.onArrival("OnJoin")),
		sim.OnSpectate(r.onArrival("OnSpectate")),
		sim.OnLeave(func(w *sim.World, player sim.Entity, reason sim.LeaveReason) {
			r.handle(w, "OnLeave", r.seedNow(w, uint64(player)), player, reason)
		}),
		sim.OnTravelFailed(func(w *sim.World, party []sim.Entity, _ error) {
			r.handle(w, "OnTravelFailed", r.seedNow(w, uint64(party[0])), party[0], party)
		}),
		sim.OnCommand(func(w *sim.World, player sim.Entity, act Act) error {
			return r.play(w, refusableCall("OnCommand", act.Seed), player)
		}),
		sim.OnCommand(func(w *sim.World, player sim.Entity, buy Buy) error {
			return r.play(w, refusableCall("a durable OnCommand", buy.Seed), player)
		}),
	}
}

func (r *run) onArrival(handler string) func(*sim.World, sim.Entity) {
	return func(w *sim.World, player sim.Entity) {
		c := r.joinCall(handler, w.PlayerID(player))
		if handler == "OnCreate" {
			r.newScript(w, c, player).furnish(player)
			if r.seed%4 < 2 { // This makes the character large enough to be saved in pieces.
				w.SpawnIn(player, Label{Tags: sim.ListOf(make([]string, 500)...)})
			}
		}
		_ = r.play(w, c, player)
	}
}

func (r *run) eventHandlers() []sim.Handler {
	return []sim.Handler{
		sim.OnStart(func(w *sim.World) {
			s := r.newScript(w, call{seed: r.seedNow(w, 0)}, 0)
			for range 80 { // They fill more than one page.
				s.furnish(w.Spawn())
			}
		}),
		// The two handlers of one event fail apart.
		sim.OnEvent(func(w *sim.World, noise Noise) { r.handle(w, "OnEvent", noise.Seed, 0) }),
		sim.OnEvent(func(w *sim.World, noise Noise) { r.handle(w, "OnEvent", noise.Seed+1, 0) }),
		sim.OnEvent(func(w *sim.World, result Result) { r.handle(w, "a durable OnEvent", result.Seed, 0) }),
		sim.OnTimer(func(w *sim.World, e sim.Entity, alarm Alarm) { r.handle(w, "OnTimer", alarm.Seed, e) }),
		motion.OnContact[Mark, Label](func(w *sim.World, sensor, body sim.Entity) {
			// Most are left alone, or contacts would cause contacts without end.
			if seed := r.seedNow(w, uint64(sensor<<16^body)); seed%8 == 0 {
				r.handle(w, "OnContact", seed, sensor, body)
			}
		}),
	}
}

func (r *run) postHandlers() []sim.Handler {
	onParcel := func(place int) sim.Handler {
		return sim.OnPost(func(w *sim.World, player sim.Entity, parcel Parcel) {
			r.handleStored(w, pairedCall("a durable OnPost", parcel.Seed, place), player)
		})
	}
	return []sim.Handler{
		sim.OnPost(func(w *sim.World, player sim.Entity, letter Letter) { r.handle(w, "OnPost", letter.Seed, player) }),
		onParcel(0),
		onParcel(1),
		sim.OnReturn(func(w *sim.World, player sim.Entity, parcel Parcel, _ sim.Undelivered) {
			r.handleStored(w, plainCall("OnReturn", parcel.Seed), player)
		}),
		sim.OnRequest(func(w *sim.World, question Question) (Answer, error) {
			err := r.play(w, refusableCall("OnRequest", question.Seed), 0)
			return Answer{uint32(sim.Res[Bank](w).Gold)}, err
		}),
		sim.OnReply(func(w *sim.World, e sim.Entity, question Question, answer Answer, err error) {
			r.handle(w, "OnReply", question.Seed, e, answer, fmt.Sprint(err))
		}),
	}
}

func (r *run) onSector(place int) sim.Handler {
	return sim.OnSector(func(w *sim.World, sector sim.Sector, first bool) {
		seed := mix(r.seed, w.Tick(), uint64(sector.X), uint64(sector.Y))
		if seed%4 != 0 { // A player wakes 25 at once.
			return
		}
		c := pairedCall("OnSector", seed, place)
		if c.undone && first {
			r.unfilled = append(r.unfilled, tick.Sector{X: int32(sector.X), Y: int32(sector.Y)})
		}
		_ = r.play(w, c, 0, sector, first)
	})
}

// handle plays the script of a handler that cannot return an error.
func (r *run) handle(w *sim.World, handler string, seed uint32, self sim.Entity, arguments ...any) {
	_ = r.play(w, plainCall(handler, seed), self, arguments...)
}

func (r *run) handleStored(w *sim.World, c call, player sim.Entity) {
	if c.ending != succeeds && !r.isTwin {
		r.toPark++
	}
	_ = r.play(w, c, player)
}

// system returns one that panics outside any join, so that all its work in the tick is lost.
func (r *run) system(number uint64) sim.System {
	return func(w *sim.World) {
		c := call{handler: "a system", seed: r.seedNow(w, number), inSystem: true}
		if c.seed%2 == 0 {
			c.undone = true
			c.ending = panics
		}
		_ = r.play(w, c, 0)
	}
}

// visit is a system that panics at some of the entities of its join, and so is run again without them.
func (r *run) visit(w *sim.World) {
	seed := r.seedNow(w, 3)
	s := r.newScript(w, call{handler: "a system's join", seed: seed, inSystem: true}, 0)
	s.joining = true
	victims := []sim.Entity{s.anyEntity(), s.anyEntity(), s.anyPlayer()}
	for e := range sim.Join(sim.Col[Counter](w)) {
		if slices.Contains(victims, e) {
			if r.isTwin {
				continue
			}
			s.undone = true
			s.ending = panics
			s.self = e
			s.makeCalls(3)
			_ = s.end()
		}
		s.see(e)
		if mix(uint64(seed), uint64(e))%16 == 0 {
			s.self = e
			s.makeCalls(1)
		}
	}
	_ = s.end()
}
