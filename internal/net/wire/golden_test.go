package wire_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

var rewrite = flag.Bool("rewrite", false, "write the golden file anew")

const goldenPath = "../../../testdata/golden.json"

type (
	Mood uint8
	Pair struct {
		Name  string
		Count int16
	}
	// Sampler has a field of every kind.
	Sampler struct {
		On     bool
		Small  int8
		Large  int
		Big    int64
		Huge   uint64
		Single float32
		Double float64
		Tenths float64 `orrery:"step=0.1"`
		Fives  float32 `orrery:"step=5"`
		Mood   Mood
		Target sim.Entity `orrery:"unchecked"`
		When   sim.Time
		Text   string
		Maybe  sim.Optional[Pair]
		Pairs  sim.List[Pair]
		Grid   [2][2]uint8
		Inner  Pair
	}
	Facing struct {
		Angle float64 `orrery:"step=0.01,angle"`
	}
	// Ledger is large enough to be sent as edits, and has enough leaves for a sparse selection.
	Ledger struct {
		Lines sim.List[Pair]
		Notes string
		Tiles [40]uint8
	}
	// Stat makes a different component of each type.
	Stat[T any] struct{ Value int }
	Tag         struct{}
	Secret      struct{ Gold uint32 }
	Round       struct {
		Number int32 `orrery:"default=1"`
	}
	Aim struct {
		X, Y float64 `orrery:"step=0.001,min=-1,max=1"`
		Fire bool
	}
)

var sample = Sampler{
	On: true, Small: -128, Large: -999_999_999_999_999, Big: math.MinInt64, Huge: math.MaxUint64, Single: 0.25, Double: math.Pi,
	Tenths: 0.3, Fives: -15, Mood: 2, Target: 1 << 40, When: 123456, Text: "héllo <b>世界</b> 🌍", Maybe: sim.Some(Pair{"some", -3}),
	Pairs: sim.ListOf(Pair{"a", 1}, Pair{"", 300}), Grid: [2][2]uint8{{1, 0}, {0, 255}}, Inner: Pair{"inner", 7},
}

var goldenGame = sim.Game{
	Name: "golden",
	Types: []sim.Type{
		sim.Enum[Mood]("calm", "wary", "angry"),
		sim.Component[Sampler]("sampler", sim.Replicated),
		sim.Component[Facing]("facing", sim.Replicated),
		sim.Component[Tag]("tag", sim.Replicated),
		sim.Component[Ledger]("ledger", sim.Replicated),
		sim.Component[Stat[int8]]("stat1", sim.Replicated),
		sim.Component[Stat[int16]]("stat2", sim.Replicated),
		sim.Component[Stat[int32]]("stat3", sim.Replicated),
		sim.Component[Stat[int64]]("stat4", sim.Replicated),
		sim.Component[Stat[bool]]("stat5", sim.Replicated),
		sim.Component[Secret]("secret", sim.OwnerOnly),
		sim.Resource[Round]("round", sim.Replicated),
		sim.Input[Aim]("aim"),
		sim.Command[Tag]("fail"),
		sim.Command[Sampler]("echo"),
		sim.Message[Sampler]("echo"),
	},
	Worlds: []sim.Kind{{
		Name: "yard", SectorSize: 100, ViewRadius: 1,
		Unsaved: true, // Otherwise it would pause in the long stall, since nothing saves it.
		Handlers: []sim.Handler{
			sim.OnCommand(func(*sim.World, sim.Entity, Tag) error { return errors.New("no, née") }),
			sim.OnCommand(func(w *sim.World, player sim.Entity, s Sampler) error {
				sim.SendNear(w, player, 10, s)
				return nil
			}),
		},
	}},
}

// goldenFile is one connection with a stream alone, and one with datagrams. In its values, 64-bit integers are decimal strings.
type goldenFile struct {
	Game  string       `json:"game"`
	Steps []goldenStep `json:"steps"`
	Lossy []goldenStep `json:"lossy"`
}

// goldenStep is a message from the server with what the client then holds, or one that the client makes.
type goldenStep struct {
	Note     string         `json:"note"`
	Server   string         `json:"server,omitempty"`
	Datagram string         `json:"datagram,omitempty"`
	Expect   map[string]any `json:"expect,omitempty"`
	Client   string         `json:"client,omitempty"`
	Send     map[string]any `json:"send,omitempty"`
}

// recorder plays a script against a real world, stream, directory and replica, and writes down what passes. It is the
// directory's driver and the connection's socket.
type recorder struct {
	t         *testing.T
	rules     *rules.Game
	world     *world.World
	stream    *replicate.Stream
	directory *players.Directory
	run       *worlds.Run
	request   players.Request
	conn      *session.Conn
	replica   *replica.Replica
	now       time.Time
	note      string
	stalled   bool
	steps     []goldenStep
}

func (r *recorder) Now() time.Time                { return r.now }
func (r *recorder) Secret() string                { return "" }
func (r *recorder) Load(players.Request)          {}
func (r *recorder) Route(request players.Request) { r.request = request }
func (r *recorder) Open(w *worlds.Run)            { r.run, w.Inbox = w, scheduler.NewInbox() }
func (r *recorder) ReportBug(err error)           { r.t.Error(err) }
func (r *recorder) Allow(int)                     {}
func (r *recorder) Clogged() bool                 { return r.stalled }
func (r *recorder) Close(goodbye *wire.Goodbye)   { r.Send(wire.Marshal(goodbye)) }

func (r *recorder) Send(message []byte) {
	step := goldenStep{Note: r.note, Server: hex.EncodeToString(message)}
	outcome, err := r.replica.Receive(message)
	if err != nil {
		r.t.Fatal(err)
	}
	if wire.IsUpdate(message) {
		step.Expect = expectation(r.rules, r.replica.View(), outcome)
	}
	r.steps = append(r.steps, step)
}

// logIn takes the client as far as the world's inbox.
func (r *recorder) logIn(socket session.Socket) {
	r.directory = players.New(r.rules, r, core.Lone())
	r.conn = r.directory.NewConn(socket)
	r.directory.Login(r.conn, players.Identity{Player: "guest:one", New: true}, r.conn.Receive(r.replica.Hello(), r.now).Hello)
	r.directory.Routed(r.request, tick.WorldID{Kind: "yard"}, nil)
	r.world = world.New(r.rules, world.Config{Kind: r.run.Kind, Listened: func(reflect.Type) bool { return false }})
	r.stream = replicate.NewStream(&r.rules.Manifest, wire.NewCodec(&r.rules.Manifest), r.run.Kind.Side(), func(seat tick.Seat) replicate.Client {
		return r.directory.Client(r.run, seat)
	})
	r.directory.Opened(r.run, nil)
}

func (r *recorder) act(role, name string, value any) {
	var err error
	entries := r.rules.Manifest.Inputs
	if role == "input" {
		err = r.replica.Input(value)
	} else {
		entries = r.rules.Manifest.Commands
		_, err = r.replica.Command(value)
	}
	message := slices.Concat(r.replica.Due()...)
	if news := r.conn.Receive(message, r.now); err != nil || news != (session.Event{}) {
		r.t.Fatalf("%s %s: %v, %+v", role, name, err, news.Refused)
	}
	request, err := wire.ReadRequest(message)
	if err != nil {
		r.t.Fatal(err)
	}
	t := entries[request.Type].Type
	taken := reflect.New(t.Go)
	if err := t.DecodeUntrusted(request.Value, taken.UnsafePointer()); err != nil {
		r.t.Fatal(err)
	}
	send := map[string]any{role: name, "value": plainValue(t, taken.Elem())}
	r.steps = append(r.steps, goldenStep{Note: role, Client: hex.EncodeToString(message), Send: send})
}

func (r *recorder) step(note string, ticks int, each func()) {
	r.note = note
	for range ticks {
		each()
		out := r.world.Step(r.run.Inbox.Take(r.now.UnixMilli(), r.world.Tick()+1, r.world.Kind().TickRate))
		r.directory.BeforeStream(r.run, &out)
		r.stream.Apply(&out)
		r.directory.AfterStream(r.run, &out)
		r.stream.Flush(r.now)
	}
}

// idle lets a second go by with no tick.
func (r *recorder) idle(note string) {
	r.note = note
	r.conn.Check(r.now)
	r.now = r.now.Add(time.Second)
	r.conn.Check(r.now)
}

func record(t *testing.T, compiled *rules.Game) []goldenStep {
	r := &recorder{t: t, rules: compiled, replica: newReplica(compiled), now: time.UnixMilli(0), note: "the handshake"}
	r.logIn(r)
	w := (*sim.World)(r.world)
	positions := sim.Col[sim.Position](w)
	move := func(e sim.Entity, dx, dy float64) {
		positions.Set(e, sim.Position(positions.Get(e).Vec().Add(space.Vec{X: dx, Y: dy})))
	}
	r.step("joining", 1, func() {})
	me := w.PlayerEntity("guest:one")
	var walker, thing, spy, bag sim.Entity
	r.step("every kind of field, and an owner-only component", 1, func() {
		w.Add(me, sim.Position{X: 50, Y: -50}, Secret{4_000_000_000})
		thing, walker = w.Spawn(sample, Tag{}), w.Spawn(sim.Position{X: -20.3, Y: -95}, Facing{3})
		w.Spawn(sim.Position{X: 250, Y: -50}, Tag{})
	})
	r.step("steady movement over two borders", 6, func() { move(walker, 6.1234, -1.777) })
	turn := 0.0
	r.step("a curve, and an angle that wraps", 4, func() {
		turn++
		move(walker, 6-turn*1.3, turn*2.1)
		sim.Col[Facing](w).Set(walker, Facing{math.Remainder(3+turn/10, 2*math.Pi)})
	})
	r.step("coming to rest", 2, func() {})
	r.recordCurves(w)
	r.recordEdits(w)
	r.act("input", "aim", Aim{X: -1, Y: 0.333, Fire: true})
	r.act("command", "echo", sample)
	r.act("command", "fail", Tag{})
	r.step("a message and two results; fields change and a component goes", 1, func() {
		s := sim.Col[Sampler](w).Mut(thing)
		s.On, s.Large, s.Text, s.Maybe, s.Pairs, s.Grid[1][0] = false, 999_999_999_999_999, "", sim.Optional[Pair]{}, sim.List[Pair]{}, 9
		sim.Col[Tag](w).Remove(thing)
		sim.MutRes[Round](w).Number++
	})
	r.step("the player crosses a border", 2, func() { move(me, 30, 0) })
	r.step("a child, and an entity in two of the player's groups", 1, func() {
		bag = w.Spawn(Tag{}, Secret{1})
		_ = w.SetParent(bag, me)
		spy = w.Spawn(sim.Position{X: 195, Y: -10}, sim.Audience{Groups: sim.ListOf("blue", "red")})
		w.Add(me, sim.Viewer{Groups: sim.ListOf("red", "blue")})
	})
	r.step("a hand-over in a group's layer", 2, func() { move(spy, 4, 7) })
	r.step("leaving one group", 1, func() { w.Add(me, sim.Viewer{Groups: sim.ListOf("red")}) })
	var crowd []sim.Entity
	r.step("a large cell", 1, func() {
		for i := range 20 {
			crowd = append(crowd, w.Spawn(Facing{float64(i) / 10}))
		}
	})
	r.step("changes far into it", 1, func() {
		w.Destroy(crowd[3])
		w.Add(crowd[18], Tag{})
	})
	r.step("changes all through it, which shorten the code for skips", 1, func() {
		for _, e := range crowd[4:] {
			w.Add(e, Facing{-1})
		}
	})
	r.step("and its end", 1, func() {
		for _, e := range crowd {
			w.Destroy(e)
		}
	})
	r.stalled = true
	r.step("", 40, func() { move(walker, 3.3, 0.9) })
	r.stalled = false
	r.step("after 40 skipped frames", 2, func() { move(walker, 3.3, 0.9) })
	r.step("a teleport far away", 2, func() { w.Teleport(me, space.Vec{X: -3e9, Y: 1e6 + 0.125}) })
	r.step("a pause", 2, func() { w.SetPaused(true) })
	r.step("its end", 2, func() { w.SetPaused(false) })
	r.idle("a heartbeat, which has no frame")
	r.act("input", "aim", Aim{})
	r.note = "an update of another epoch, which changes nothing"
	r.Send([]byte{1, 9, 5, 0xff, 0xff})
	r.step("a last message, in an update with no frame, and the goodbye", 1, func() {
		sim.Send(w, me, Sampler{Text: "bye"})
		w.Kick(me, "time is up")
	})
	return r.steps
}

// recordCurves covers each way in which a track can replace a curve, or become one.
func (r *recorder) recordCurves(w *sim.World) {
	ball := w.Spawn(Facing{})
	ticks := 0.0
	follow := func(path func() float64) func() {
		return func() {
			ticks++
			w.Add(ball, Facing{path()})
		}
	}
	swinging := follow(func() float64 { return 9 * math.Sin(ticks/8) })
	r.step("a line that becomes a curve, and further curves", 16, swinging)
	r.stalled = true
	r.step("", 7, swinging)
	r.stalled = false
	r.step("a curve against an older one", 1, swinging)
	r.step("a line after a curve", 3, follow(func() float64 { return ticks / 2 }))
	ticks = 0
	r.step("a steep fall", 6, follow(func() float64 { return 2000 * ticks * ticks }))
	r.stalled = true
	r.step("", 7000, func() {})
	r.stalled = false
	r.step("rest, after a stall in which the client's curve ran out of range", 1, func() {})
	w.Destroy(ball)
}

// recordEdits covers large values, and a record with many components.
func (r *recorder) recordEdits(w *sim.World) {
	ledger := Ledger{Notes: "Nothing here is too short to be edited in place."}
	for i := range 12 {
		ledger.Lines = ledger.Lines.Append(Pair{fmt.Sprint("line ", i), int16(i * i * i)})
	}
	e := w.Spawn(ledger, Facing{}, Tag{}, Sampler{})
	w.Add(e, Stat[int8]{1}, Stat[int16]{2}, Stat[int32]{3}, Stat[int64]{4}, Stat[bool]{5})
	edit := func(note string, change func(*Ledger)) {
		r.step(note, 1, func() { change(sim.Col[Ledger](w).Mut(e)) })
	}
	edit("a record with nine components", func(*Ledger) {})
	edit("an item is replaced", func(l *Ledger) { l.Lines = l.Lines.With(5, Pair{"five", -5}) })
	edit("a list scrolls", func(l *Ledger) { l.Lines = l.Lines.Without(0).Append(Pair{"née", 1}) })
	edit("an item goes", func(l *Ledger) { l.Lines = l.Lines.Without(7) })
	edit("a string is edited", func(l *Ledger) { l.Notes = "É" + l.Notes[:20] + l.Notes[25:] + "!" })
	edit("two tiles change", func(l *Ledger) { l.Tiles[3], l.Tiles[39] = 7, 200 })
	edit("a list becomes short", func(l *Ledger) { l.Lines = sim.ListOf(l.Lines.At(2)) })
	edit("and is then replaced", func(l *Ledger) { l.Lines = sim.ListOf(Pair{}) })
	r.step("several components change", 1, func() { w.Add(e, Stat[int8]{}, Stat[int64]{}, Facing{1}) })
	w.Destroy(e)
}

// expectation describes what a client holds.
func expectation(compiled *rules.Game, view *replica.View, outcome replica.Outcome) map[string]any {
	partsOf := func(id uint64) map[string]any {
		parts := map[string]any{}
		for _, entry := range compiled.Manifest.Components {
			if value := reflect.New(entry.Type.Go); view.Read(id, entry.Type.Go, value.UnsafePointer()) {
				parts[entry.Name] = plainValue(entry.Type, value.Elem())
			}
		}
		return parts
	}
	entities, notices := map[string]any{}, []any{}
	for _, id := range replica.Entities[uint64](view) {
		entities[fmt.Sprint(id)] = partsOf(id)
	}
	for _, n := range outcome.Reliables {
		if n.Value == nil {
			notices = append(notices, map[string]any{"command": n.Command, "code": n.Code, "error": n.Reason})
		} else {
			value := reflect.ValueOf(new(n.Value.(Sampler))).Elem()
			notices = append(notices, map[string]any{"message": "echo", "from": n.From, "value": plainValue(compiled.Manifest.Messages[0].Type, value)})
		}
	}
	return map[string]any{"tick": view.Tick(), "entities": entities, "resources": partsOf(1), "notices": notices}
}

// plainValue gives an addressable value the shape that it has in TypeScript.
func plainValue(t *schema.Type, v reflect.Value) any {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	switch t.Kind {
	case schema.Int64, schema.Uint64:
		return fmt.Sprint(v.Interface())
	case schema.Enum:
		return t.Names[v.Uint()]
	case schema.Optional:
		if !v.Field(2).Bool() {
			return nil
		}
		return plainValue(t.Elem, v.Field(1))
	case schema.List, schema.Array:
		if t.Kind == schema.List {
			v = v.Field(1)
		}
		items := []any{}
		for i := range v.Len() {
			items = append(items, plainValue(t.Elem, v.Index(i)))
		}
		return items
	case schema.Struct:
		fields := map[string]any{}
		for i, f := range t.Fields {
			fields[f.Name] = plainValue(f.Type, v.Field(i))
		}
		return fields
	}
	return v.Interface()
}

func newReplica(compiled *rules.Game) *replica.Replica {
	return replica.New(&compiled.Manifest, wire.Hello{Game: "golden", Session: 1})
}

func goldenRules(t testing.TB) *rules.Game {
	compiled, err := game.Compile(goldenGame)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func readGolden(t testing.TB) goldenFile {
	var file goldenFile
	text, err := os.ReadFile(goldenPath)
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// The TypeScript client's tests read the same file.
func TestServerAndGoClientWriteAndReadTheGoldenExchange(t *testing.T) {
	text := []byte(`{"game":"golden"`)
	list := func(key string, steps []goldenStep) {
		text = fmt.Appendf(text, ",%q:[", key)
		for i, step := range steps {
			line, err := json.Marshal(step)
			if err != nil {
				t.Fatal(err)
			}
			if i > 0 {
				text = append(text, ',')
			}
			text = append(append(text, '\n'), line...)
		}
		text = append(text, "\n]"...)
	}
	list("steps", record(t, goldenRules(t)))
	list("lossy", recordLossy(t, goldenRules(t)))
	text = append(text, "}\n"...)
	if *rewrite {
		if err := os.WriteFile(goldenPath, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var got goldenFile
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(readGolden(t), got); diff != "" {
		t.Errorf("the exchange differs from the golden one (-golden +now):\n%s", diff)
	}
}
