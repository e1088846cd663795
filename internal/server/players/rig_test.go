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
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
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

	clients []*client
	lines   []*line

	archive   *repository.Repository
	directory *players.Directory
	rooms     []*room
	jobs      []job
}

type job struct {
	sort string
	do   func()
}

// room is one run of a world.
type room struct {
	place   *players.World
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
	r.archive, err = repository.Open(t.Context(), r.rules, r.store)
	must(t, err)
	r.crash()
	return r
}

func (r *rig) Now() time.Time { return r.now }

func (r *rig) Secret() string { return fmt.Sprintf("%016X", r.rand.Uint64()) }

func (r *rig) later(sort string, do func()) { r.jobs = append(r.jobs, job{sort, do}) }

func (r *rig) Load(e players.Errand) {
	r.later("load", func() {
		character, holder, err := r.archive.Locate(r.t.Context(), e.Player)
		r.later("load", func() { r.directory.Loaded(e, character, holder, err) })
	})
}

func (r *rig) Route(e players.Errand) {
	r.later("route", func() { r.directory.Routed(e, tick.WorldID{Kind: e.Params["kind"]}, nil) })
}

func (r *rig) Open(w *players.World) {
	m := &room{place: w}
	w.Inbox, w.Room, r.rooms = scheduler.NewInbox(), m, append(r.rooms, m)
	if w.Follows != nil {
		m.follows, w.Follows = w.Follows.Room.(*room), nil
	}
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
		m.saves, config.Snapshot, err = r.archive.Load(r.t.Context(), w.Kind, w.ID.Key)
		must(r.t, err)
		held, err = m.saves.Held(r.t.Context())
		must(r.t, err)
	}
	r.later("opened "+w.ID.Kind, func() {
		m.world = world.New(r.rules, config)
		m.stream = replicate.NewStream(&r.rules.Manifest, wire.NewCodec(&r.rules.Manifest), w.Kind.Side(), w.Client)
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
		for _, round := range r.directory.Rounds() {
			must(r.t, round.Run())
			r.later("match", func() { r.directory.Start(round) })
		}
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
		r.directory.Before(w, out)
		m.stream.Apply(out)
		r.directory.After(w, out)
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
			r.directory.Shut(w, m.failed)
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
	r.directory, r.rooms, r.jobs, r.lines = players.New(r.rules, r), nil, nil, nil
	names, err := r.archive.Unfinished(r.t.Context())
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
		r.directory.Drop(l.link, players.ShuttingDown(), false)
	}
	must(r.t, r.archive.SuspendSessions(r.t.Context(), r.directory.Park()))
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
		if seats, worlds := r.directory.Counts(); seats+worlds == 0 {
			return
		}
		r.step(1)
	}
	seats, worlds := r.directory.Counts()
	r.t.Fatalf("%d seats and %d worlds are left", seats, worlds)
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
