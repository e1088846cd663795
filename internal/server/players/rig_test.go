package players_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

const rate = 5 // steps in a second

// rig is a server on one thread, in which all slow work can be late or held up.
type rig struct {
	t     testing.TB
	rand  *rand.Rand
	slow  bool            // work takes a random number of steps
	held  map[string]bool // the sorts of work that wait: "load", "route", "open KIND", "opened KIND", "commit KIND", "down"
	rules *rules.Game
	store store.Store
	now   time.Time
	runs  uint64
	story *story

	clustered  bool // The directory has peers, though it has every world.
	peerOffers map[store.NodeID][]matchmaking.Offer

	clients []*client
	lines   []*line

	saves      *repository.Repository
	directory  *players.Directory
	matchmaker *matchmaking.Matchmaker
	rooms      []*room
	jobs       []job
}

type job struct {
	sort string
	do   func()
}

// room is one run of a world.
type room struct {
	place   *worlds.Run
	follows *room
	saves   *repository.WorldSaves
	world   *world.World
	stream  *replicate.Stream
	outs    []*tick.Out  // not yet followed
	unsaved []*tick.Save // not yet committed

	stopped, failed, ended bool
}

func start(t testing.TB) *rig { return startSeeded(t, 0) }

func startSeeded(t testing.TB, seed uint64) *rig {
	t.Helper()
	r := &rig{t: t, rand: rand.New(rand.NewPCG(seed, 0)), held: map[string]bool{}, store: memory.New(), now: time.Unix(1e9, 0)}
	r.story = newStory(t)
	var err error
	r.rules, err = game.Compile(r.story.game())
	must(t, err)
	r.saves, err = repository.Open(t.Context(), r.rules, r.store)
	must(t, err)
	r.crash()
	return r
}

func (r *rig) Now() time.Time { return r.now }

func (r *rig) Secret() string { return fmt.Sprintf("%016X", r.rand.Uint64()) }

func (r *rig) ReportBug(err error) { r.t.Error(err) }

// The rig is also the other nodes, which have no world and start no match.

func (r *rig) HasPeers() bool { return r.clustered }
func (r *rig) HandOff(*players.HandOff, store.NodeID, []session.Socket) {
	r.t.Error("a seat has left the node")
}
func (r *rig) CheckRoom(_ tick.WorldID, _ int, answer func(string)) {
	r.later("check", func() { answer("") })
}
func (r *rig) Leads() bool                                         { return true }
func (r *rig) CollectOffers() map[store.NodeID][]matchmaking.Offer { return r.peerOffers }
func (r *rig) StartParts(map[store.NodeID][]matchmaking.Part)      {}
func (r *rig) CheckParts(map[store.NodeID][]matchmaking.Part) map[store.NodeID][]tick.WorldID {
	return nil
}

func (r *rig) later(sort string, do func()) { r.jobs = append(r.jobs, job{sort, do}) }

func (r *rig) Load(e players.Request) {
	r.later("load", func() {
		character, holder, err := r.saves.Locate(r.t.Context(), e.Player)
		must(r.t, err)
		r.later("load", func() { r.directory.Loaded(e, players.LoadResult{Character: character, Holder: holder}) })
	})
}

func (r *rig) Route(e players.Request) {
	r.later("route", func() { r.directory.Routed(e, tick.WorldID{Kind: e.Params["kind"]}, nil) })
}

func (r *rig) Open(w *worlds.Run) {
	m := &room{place: w}
	if i := slices.IndexFunc(r.rooms, func(other *room) bool { return other.place == w.Previous }); i >= 0 {
		m.follows = r.rooms[i]
	}
	w.Inbox, w.Previous, r.rooms = scheduler.NewInbox(), nil, append(r.rooms, m)
	r.later("open "+w.ID.Kind, func() { r.open(m) })
}

func (r *rig) open(m *room) {
	w := m.place
	if m.follows != nil && !m.follows.ended {
		r.later("open "+w.ID.Kind, func() { r.open(m) })
		return
	}
	if r.story.unloadable[w.ID.Kind] {
		r.end(m, players.Unloaded)
		return
	}
	r.runs++
	config := world.Config{Kind: w.Kind, Key: w.ID.Key, Instance: r.runs, Listened: func(reflect.Type) bool { return false }}
	var held map[string]*tick.Character
	if !w.Kind.Unsaved {
		var err error
		m.saves, config.Snapshot, err = r.saves.Load(r.t.Context(), w.Kind, w.ID.Key)
		must(r.t, err)
		held, err = m.saves.Held(r.t.Context())
		must(r.t, err)
	}
	r.later("opened "+w.ID.Kind, func() {
		m.world = world.New(r.rules, config)
		m.stream = replicate.NewStream(&r.rules.Manifest, wire.NewCodec(&r.rules.Manifest), w.Kind.Side(), func(seat tick.Seat) replicate.Client {
			return r.directory.Client(w, seat)
		})
		r.directory.Opened(w, held)
	})
}

// due reports whether a piece of work is done in this step.
func (r *rig) due(sort string) bool {
	if r.slow && len(sort) > 4 && sort[:4] == "open" {
		return r.rand.IntN(5) == 0
	}
	return !r.held[sort] && (!r.slow || r.rand.IntN(3) > 0)
}

func (r *rig) step(steps int) {
	for range steps {
		r.now = r.now.Add(time.Second / rate)
		r.directory.Sweep()
		r.later("match", r.matchmaker.Round)
		jobs := r.jobs
		r.jobs = nil
		for _, j := range jobs {
			if r.due(j.sort) {
				j.do()
			} else {
				r.jobs = append(r.jobs, j)
			}
		}
		for _, m := range slices.Clone(r.rooms) {
			if m.world != nil {
				r.run(m)
			}
		}
		for _, l := range slices.Clone(r.lines) {
			l.carry()
		}
		r.story.checkPlaces(r.rooms)
	}
}

// settle runs for long enough that whatever is not held up is done.
func (r *rig) settle() { r.step(2 * rate) }

func (r *rig) run(m *room) {
	w := m.place
	if !m.stopped && r.due("tick") {
		in := w.Inbox.Take(r.now.UnixMilli(), m.world.Tick()+1, rate)
		r.story.before(m, in)
		out := m.world.Step(in)
		same(r.t, "mistakes", out.Failures, nil)
		r.story.after(m, &out)
		m.outs, m.stopped = append(m.outs, &out), out.Closed
	}
	for len(m.outs) > 0 && r.due("follow") {
		out := m.outs[0]
		m.outs = m.outs[1:]
		r.directory.BeforeStream(w, out)
		m.stream.Apply(out)
		r.directory.AfterStream(w, out)
		m.stream.Flush(r.now)
		if out.Save != nil {
			m.unsaved = append(m.unsaved, out.Save)
		}
	}
	for len(m.unsaved) > 0 && r.due("commit "+w.ID.Kind) {
		save := m.unsaved[0]
		m.unsaved = m.unsaved[1:]
		must(r.t, m.saves.Commit(r.t.Context(), save)) // a conflict means that a character was loaded stale
		w.Inbox.Saved(save.Number)
		r.directory.Saved(w, save)
	}
	if m.stopped && len(m.outs) == 0 {
		if m.failed {
			m.unsaved = nil
		}
		if len(m.unsaved) == 0 {
			if m.failed {
				r.directory.Fail(w, false)
			}
			r.end(m, map[bool]players.Ending{false: players.Closed, true: players.Failed}[m.failed])
		}
	}
}

func (r *rig) end(m *room, how players.Ending) {
	m.ended, r.rooms = true, slices.DeleteFunc(r.rooms, func(other *room) bool { return other == m })
	r.directory.Ended(m.place, how)
}

// fail is a panic in a world's next tick. Saves that are not committed by the time that it has been followed never are.
func (m *room) fail() {
	if m.world != nil && !m.stopped {
		m.stopped, m.failed = true, true
	}
}

// crash kills the server and starts another.
func (r *rig) crash() {
	for _, l := range slices.Clone(r.lines) {
		l.drop()
	}
	for _, m := range r.rooms {
		m.failed = true
	}
	r.directory, r.rooms, r.jobs, r.lines = players.New(r.rules, r, r), nil, nil, nil
	r.matchmaker = matchmaking.New(matchmaking.Config{
		Game: r.rules, Directory: r.directory, Peers: r, Secret: r.Secret, OnError: func(_ string, err error) { r.t.Error(err) },
	})
	names, err := r.saves.Unfinished(r.t.Context())
	must(r.t, err)
	for _, name := range names {
		_, _ = r.directory.Open(tick.WorldID{Kind: name.Kind, Key: name.Key})
	}
}

// restart shuts the server down in good order and starts another.
func (r *rig) restart() {
	r.directory.Stop()
	for steps := 0; len(r.rooms) > 0; steps++ {
		r.step(1)
		if steps > 200 {
			r.t.Fatal("the shutdown hangs")
		}
	}
	r.step(2)
	for _, l := range r.lines {
		r.directory.Drop(l.conn, worlds.ShuttingDown())
	}
	must(r.t, r.saves.SuspendSessions(r.t.Context(), r.directory.Suspend()))
	r.crash()
}

// room returns the first running world of a kind.
func (r *rig) room(kind string) *room {
	r.t.Helper()
	for _, m := range r.rooms {
		if m.place.ID.Kind == kind && m.world != nil {
			return m
		}
	}
	r.t.Fatalf("no %s is running", kind)
	return nil
}

func (m *room) sim() *sim.World { return (*sim.World)(m.world) }

// wantNothingLeft lets every grace and lingering run out.
func (r *rig) wantNothingLeft() {
	r.t.Helper()
	for range 120 * rate {
		if r.directory.Seats()+r.directory.Worlds.Len() == 0 {
			return
		}
		r.step(1)
	}
	r.t.Fatalf("%d seats and %d worlds are left", r.directory.Seats(), r.directory.Worlds.Len())
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(want, got, cmpopts.EquateEmpty()) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
