package undotest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// run is one of the two worlds, with its store and its clients.
type run struct {
	t        *testing.T
	seed     uint64
	isTwin   bool
	home     sim.Kind
	arrivals map[string]arrival // The server's plans for this tick's joins.
	coverage coverage

	compiled *rules.Game
	codec    *wire.Codec
	store    *store
	world    *world.World
	stream   *replicate.Stream
	clients  map[tick.Seat]*client
	loads    []tick.Sector

	seen              [][]any       // What each of this tick's calls that were kept has seen.
	toReport          int           // How many failures this tick should report.
	toPark            int           // How many posts the next save should park for their handlers' failures.
	unfilled          []tick.Sector // Those that the next save must not call filled, since OnSector failed.
	quarantinedBefore int           // The size of the quarantine as the call that is failing began, or -1.
}

// fact is something that must be the same in both runs.
type fact struct {
	name  string
	value any
}

func newRun(t *testing.T, seed uint64, arrivals map[string]arrival, covered coverage) *run {
	r := &run{
		t: t, seed: seed, home: homes[seed%uint64(len(homes))], arrivals: arrivals, coverage: covered,
		store: newStore(), quarantinedBefore: -1,
	}
	compiled, err := game.Compile(r.game())
	if err != nil {
		t.Fatal(err)
	}
	r.compiled = compiled
	r.codec = wire.NewCodec(&compiled.Manifest)
	return r
}

// open makes the world, or restores it from the store.
func (r *run) open() {
	kind := r.compiled.Kinds[0]
	r.world = world.New(r.compiled, world.Config{
		Kind: kind, Key: "0", Seed: r.seed, Instance: 1, Snapshot: r.store.snapshot(),
		Listened: func(reflect.Type) bool { return true },
		Probe:    func(string, *tick.Call) { r.checkQuarantine() },
	})
	// The past of the bodies begins at the first use of motion, even if that is undone.
	motion.Overlapping((*sim.World)(r.world), space.Vec{}, 0)

	r.clients = map[tick.Seat]*client{}
	r.loads = nil
	r.stream = replicate.NewStream(&r.compiled.Manifest, r.codec, kind.Side(), func(seat tick.Seat) replicate.Client {
		r.clients[seat] = &client{run: r, view: wire.View{Layout: wire.Layout{Side: kind.Side()}, Epoch: 1}}
		return r.clients[seat]
	})
}

// checkQuarantine follows each call. The twin has no quarantine to show that an undo brings back what was in it.
func (r *run) checkQuarantine() {
	before, now := r.quarantinedBefore, r.world.Quarantined()
	if before >= 0 && now != before {
		r.t.Errorf("tick %d: the quarantine had %d items before a failed call, and has %d", r.world.Tick(), before, now)
	}
	r.quarantinedBefore = -1
}

// seedNow returns a seed for a call that is given none.
func (r *run) seedNow(w *sim.World, salt uint64) uint32 {
	return mix(r.seed, w.Tick(), uint64(len(r.seen)), salt)
}

// step runs a tick, and returns all that is to be compared.
func (r *run) step(in inbox) (*tick.Out, []fact) {
	r.seen = nil
	r.toReport = 0
	out := r.world.Step(r.complete(in))
	r.loads = out.Loads
	r.checkFailures(&out)
	r.dropRefusals(&out, in)
	facts := slices.Concat(r.state(), r.outgoing(&out), r.views(&out))
	if out.Save != nil {
		facts = append(facts, r.commit(out.Save)...)
	}
	return &out, facts
}

// complete adds what comes from the run's own store, and lets the systems see every entity again.
func (r *run) complete(in inbox) tick.In {
	in.Joins = slices.Clone(in.Joins)
	for i, join := range in.Joins {
		if !join.Spectator {
			in.Joins[i].Character = r.store.character(join.Player, in.travelled && !join.HeldHere)
		}
	}
	for _, sector := range r.loads {
		in.Sectors = append(in.Sectors, r.store.sector(sector))
	}
	for _, item := range r.world.Quarantine() {
		if item.Sort == world.EntitySort {
			in.Orders = append(in.Orders, tick.AdminOrder{Action: tick.Drop, Entity: uint64(item.ID)})
		}
	}
	return in.In
}

// checkFailures makes sure that only the planned calls failed. In the twin there are none, so it never undoes anything.
func (r *run) checkFailures(out *tick.Out) {
	reported := 0
	for _, failure := range out.Failures {
		// A script cannot tell what has left with a character.
		if !strings.Contains(failure.Text, "has left with a character") {
			reported += 1 + failure.Repeats
		}
	}
	// A system that panics at several entities is reported once for each, so the counts agree there too.
	if reported != r.toReport {
		for _, failure := range out.Failures {
			r.t.Log(&failure)
		}
		r.t.Fatalf("tick %d reported %d failures, want %d (in the twin: %v)", out.Tick, reported, r.toReport, r.isTwin)
	}
}

// dropRefusals takes out the answers to what the twin was never asked, if they say no.
func (r *run) dropRefusals(out *tick.Out, in inbox) {
	out.ReliableMessages = without(out.ReliableMessages, func(n tick.ReliableMessage) bool { return in.failedCommands[n.Command] && n.Error != "" })
	out.Replies = without(out.Replies, func(reply tick.Reply) bool { return in.failedRequests[reply.ID] && reply.Error != "" })
	out.Left = without(out.Left, func(leave tick.Leave) bool { return in.failedSeats[leave.Seat] })
}

// occupiedSlots returns the entity in each slot, up to the last that has one.
func occupiedSlots(w *world.World) []ecs.ID {
	ids := w.Table().IDs()
	for ids[len(ids)-1] == 0 {
		ids = ids[:len(ids)-1]
	}
	return ids
}

// state makes no query, which would bring a cache up to date that the next call should find stale.
func (r *run) state() []fact {
	entities, characters := r.world.Contents()
	for i, held := range characters {
		characters[i] = comparableCharacter(held)
	}
	hashes := map[string]uint64{}
	hashNames := world.HashNames(r.compiled)
	for i, hash := range r.world.Hashes() {
		name := hashNames[i]
		mayDiffer := name == "the random state" || name == "the timers" || strings.HasSuffix(name, "standing")
		if !mayDiffer {
			hashes[name] = hash
		}
	}
	return []fact{
		{"what the calls saw", r.seen},
		{"the header", comparableHeader(r.world.Header())},
		{"the slots", occupiedSlots(r.world)},
		{"the entities and their timers", comparableEntities(entities)},
		{"the characters", characters},
		{"the hashes, which cover what is not saved", hashes},
	}
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

func (r *run) outgoing(out *tick.Out) []fact {
	rest := *out
	rest.Entered = orNil(out.Entered)
	rest.Travels = orNil(out.Travels)
	rest.Requests = orNil(out.Requests)
	rest.Posts = orNil(out.Posts)

	// These are compared by what they add up to.
	rest.Frame, rest.Views, rest.Save = nil, nil, nil
	// These belong to the quarantine.
	rest.Failures, rest.Disconnects, rest.OrderRefusals = nil, nil, nil
	return []fact{
		{"what the tick handed over", rest},
		{"whether the tick saved", out.Save != nil},
	}
}

func (r *run) commit(save *tick.Save) []fact {
	// The twin's OnSector has returned without doing anything, which the world takes for having filled the sector.
	if r.isTwin {
		save.Generated = without(save.Generated, func(at tick.Sector) bool { return slices.Contains(r.unfilled, at) })
	}
	r.unfilled = nil
	r.store.commit(save)

	rest := *save
	rest.Header, rest.Rows, rest.Characters = tick.Header{}, nil, nil
	rest.Posts = without(save.Posts, func(post tick.Post) bool { return strings.Contains(post.Reason, " failed: ") })
	if parked := len(save.Posts) - len(rest.Posts); parked != r.toPark {
		r.t.Errorf("save %d parked %d posts whose handlers failed, want %d", save.Number, parked, r.toPark)
	}
	r.toPark = 0
	return append(r.store.contents(), fact{"the rest of the save", rest})
}

func (r *run) views(out *tick.Out) (facts []fact) {
	r.stream.Apply(out)
	r.stream.Flush(time.Time{})
	for _, leave := range out.Left {
		delete(r.clients, leave.Seat)
	}
	for _, seat := range slices.Sorted(maps.Keys(r.clients)) {
		c := r.clients[seat]
		facts = append(facts,
			fact{fmt.Sprint("the view of seat ", seat), c.records()},
			fact{fmt.Sprint("the messages of seat ", seat), c.received},
		)
		c.received = nil
	}
	return facts
}

// client decodes the updates of one seat.
type client struct {
	run      *run
	view     wire.View
	queued   []byte // The messages for the next update.
	received []wire.ReliableMessage
}

func (c *client) Ready(replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	return 1, c.view.Tick, true
}

func (c *client) Message(message []byte) { c.queued = append(c.queued, message...) }

func (c *client) Result(tick.ReliableMessage) {}

func (c *client) Update(frame *wire.Frame) bool {
	update, err := c.view.Apply(c.run.codec, slices.Concat(frame.ShortUpdate(), c.queued))
	if err != nil {
		c.run.t.Fatal(err)
	}
	c.queued = nil
	c.received = append(c.received, update.Reliables...)
	return true
}

// records returns the components of each entity in view, once for each cell that shows it.
func (c *client) records() map[uint64][][]tick.Part {
	records := map[uint64][][]tick.Part{}
	for _, cell := range c.view.Slots {
		for record := range cell.All() {
			records[record.ID] = append(records[record.ID], slices.Collect(record.Parts.All))
		}
	}
	return records
}
