package undotest

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
)

// TestRestoredWorldGoesOnExactly plays the random game in two worlds, with the same inboxes. One
// never stops. The other is replaced at random ticks by a world that is restored from its encoded
// checkpoint.
func TestRestoredWorldGoesOnExactly(t *testing.T) {
	filled := map[string]bool{}
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		playRestored(t, seed, filled)
	}
	if *seeds < usualSeeds || t.Failed() {
		return
	}
	for _, field := range slices.Sorted(maps.Keys(filled)) {
		if !filled[field] && !slices.Contains(neverFilled, field) {
			t.Errorf("no checkpoint had anything in %s", field)
		}
	}
}

var neverFilled = []string{
	".DepartedEarlier",                           // It stays empty until two million ids have left with characters.
	".Saving.Next.Header", ".Saving.Next.Delete", // These are set only as a save is handed out.
}

// checkpointed is a run that keeps its failures and its quarantine.
type checkpointed struct {
	*run
	coder   *codec.Codec
	records map[record]bool // What its frames have put in the cells.
	views   map[tick.Seat]tick.View
}

type record struct {
	cell tick.Cell
	id   uint64
}

func newCheckpointed(t *testing.T, seed uint64, arrivals map[string]arrival) *checkpointed {
	r := &checkpointed{run: newRun(t, seed, arrivals, coverage{})}
	if seed%usualSeeds == 5 {
		r.compiled.Kinds[0].MaxEntities = 1500 // A call that spawns so many earns a cooldown.
	}
	r.coder = newCodec(r.compiled)
	return r
}

func newCodec(compiled *rules.Game) *codec.Codec {
	shapes := map[int64]string{}
	for i, text := range codec.Shapes(&compiled.Catalogue) {
		shapes[int64(i+1)] = text
	}
	return codec.NewCodec(&compiled.Catalogue, shapes)
}

func (r *checkpointed) start(config world.Config) {
	config.Kind = r.compiled.Kinds[0]
	config.Key = "0"
	config.MovementInterval = int(r.seed%2) * 3 * config.Kind.TickRate
	config.Listened = func(reflect.Type) bool { return true }
	r.world = world.New(r.compiled, config)
	r.records = map[record]bool{}
	r.views = map[tick.Seat]tick.View{}
}

func (r *checkpointed) startFromStore() {
	r.start(world.Config{Seed: r.seed, Instance: 1, Snapshot: r.store.snapshot()})
	r.loads = nil
}

func (r *checkpointed) throughBytes(c *tick.Checkpoint) *tick.Checkpoint {
	decoded, err := r.coder.DecodeCheckpoint(r.coder.EncodeCheckpoint(c))
	if err != nil {
		r.t.Fatal(err)
	}
	if err := world.CheckCheckpoint(r.compiled.Kinds[0], decoded); err != nil {
		r.t.Fatal(err)
	}
	return decoded
}

// step runs a tick. The store answers the loads only if it is prompt.
func (r *checkpointed) step(in inbox, prompt bool) *tick.Out {
	r.seen = nil
	orders, loads := in.Orders, r.loads
	if !prompt {
		r.loads = nil
	}
	full := r.complete(in)
	full.Orders = orders
	out := r.world.Step(full)
	r.loads = out.Loads
	if !prompt {
		r.loads = slices.Concat(loads, out.Loads)
	}
	if out.Save != nil {
		r.store.commit(out.Save)
	}
	r.watch(&out)
	return &out
}

// watch adds up the frames and the views, as a stream does.
func (r *checkpointed) watch(out *tick.Out) {
	for _, change := range out.Frame.Changes {
		key := record{change.Cell, change.ID}
		switch {
		case !change.Withdraws():
			r.records[key] = true
		case r.records[key]:
			delete(r.records, key)
		default:
			r.t.Fatalf("tick %d withdraws %+v, which was never published", out.Tick, key)
		}
	}
	for _, view := range out.Views {
		r.views[view.Seat] = view
		if !view.Place.Placed && len(view.Groups) == 0 {
			delete(r.views, view.Seat)
		}
	}
	for _, leave := range out.Left {
		delete(r.views, leave.Seat)
	}
}

// facts leaves out what the first tick after a restore publishes in full.
func (r *checkpointed) facts(out *tick.Out, justRestored bool) []fact {
	rest := *out
	rest.Frame, rest.Views = nil, nil
	for i := range rest.Failures {
		rest.Failures[i].Stack = nil
	}
	if justRestored {
		rest.Tickets, rest.Label = nil, nil
	}
	return []fact{
		{"what the calls saw", r.seen},
		{"what the tick handed over", rest},
		{"the hashes", r.world.Hashes()},
		{"the records in the cells", r.records},
		{"the views", r.views},
	}
}

// meddle adds what the undo test has no use for: accounts, flushes, orders, blocks and a stalled store.
func (s *server) meddle(in *inbox) {
	for i := range in.Joins {
		if s.oneIn(3) {
			in.Joins[i].Account = "account:" + in.Joins[i].Player
		}
	}
	if s.oneIn(10) {
		in.Flush = s.number()
	}
	if s.oneIn(12) {
		for range 1 + s.IntN(2) {
			in.Orders = append(in.Orders, tick.AdminOrder{Action: pick(s.Rand, tick.Step, tick.Step, tick.Retry)})
		}
	} else if s.oneIn(3) {
		in.Orders = append(in.Orders, tick.AdminOrder{Action: tick.Resume})
	}
	if s.oneIn(30) {
		call := tick.Call{Code: "OnCommand[undotest.Buy]", Player: pick(s.Rand, names...)}
		in.Posts = append(in.Posts, tick.Delivery{Event: world.Suspect(call, "it got stuck")})
	}
	if s.twin.home.Large && s.twin.world.Tick()%30 >= 20 {
		in.Saved = 0 // Sectors fall asleep, and are wanted again, while a save is in flight.
	}
	if s.oneIn(8) {
		s.date += 40_000
		in.Date = s.date
		in.Saved = 0
	}
}

func playRestored(t *testing.T, seed uint64, filled map[string]bool) {
	finished := false
	defer func() {
		if t.Failed() || !finished {
			t.Logf("to repeat this, pass -seed %d -seeds 1", seed)
		}
	}()
	arrivals := map[string]arrival{}
	steady, restored := newCheckpointed(t, seed, arrivals), newCheckpointed(t, seed, arrivals)
	s := &server{Rand: newRand(mix(seed), 1), twin: steady.run, arrivals: arrivals, date: 1_900_000_000_000}
	closed := true
	ticks := ticksPerRun
	if steady.home.Large {
		ticks *= 3
	}
	for range ticks {
		if closed {
			steady.startFromStore()
			restored.startFromStore()
			s.open()
		}
		justRestored := !closed && s.oneIn(4)
		if justRestored {
			checkpoint := restored.world.Checkpoint()
			sameCheckpoints(t, restored.coder, checkpoint, steady.world.Checkpoint())
			noteFilled(filled, "", reflect.ValueOf(checkpoint))
			restored.start(world.Config{Checkpoint: restored.throughBytes(checkpoint)})
		}
		in, prompt := s.inbox(), !s.oneIn(3)
		s.meddle(&in)
		in.Stop = s.oneIn(100)
		want, got := steady.step(in, prompt), restored.step(in, prompt)
		sameFacts(t, want.Tick, restored.facts(got, justRestored), steady.facts(want, justRestored))
		s.hear(want)
		closed = want.Closed || s.oneIn(ticks) // Both may crash, and go back to their last saves.
	}
	finished = true
}

var diffOptions = []cmp.Option{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmpopts.EquateEmpty(),
	cmpopts.EquateNaNs(),
}

func sameFacts(t *testing.T, number uint64, got, want []fact) {
	for i := range want {
		if reflect.DeepEqual(got[i], want[i]) {
			continue
		}
		if diff := cmp.Diff(want[i].value, got[i].value, diffOptions...); diff != "" {
			t.Fatalf("after tick %d the runs differ in %s (-steady +restored):\n%s", number, want[i].name, diff)
		}
	}
}

func sameCheckpoints(t *testing.T, coder *codec.Codec, got, want *tick.Checkpoint) {
	if !bytes.Equal(coder.EncodeCheckpoint(got), coder.EncodeCheckpoint(want)) {
		sameFacts(t, want.Header.Tick, []fact{{"the checkpoints", got}}, []fact{{"the checkpoints", want}})
	}
}

// noteFilled notes for each field of a checkpoint whether it has ever had a value. It does not look
// inside the types that saves have too.
func noteFilled(filled map[string]bool, path string, v reflect.Value) {
	switch v.Interface().(type) {
	case tick.Entity, tick.Header, tick.Place, tick.Row, tick.HeldCharacter, tick.Post, tick.ReliableMessage:
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			noteFilled(filled, path, v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			noteFilled(filled, path, v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				name := path + "." + field.Name
				filled[name] = filled[name] || !value.IsZero()
				noteFilled(filled, name, value)
			}
		}
	}
}
