package recording

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/sim"
)

type (
	Purse struct{ Coins int32 }
	Lean  struct{ By int32 }
	Pay   struct{ Coins int32 }
	Gift  struct{ Coins int32 }
)

// bank pays its players what they ask for.
func bank() sim.Game {
	return sim.Game{
		Name:  "bank",
		Types: []sim.Type{sim.Component[Purse]("purse"), sim.Input[Lean]("lean"), sim.Command[Pay]("pay"), sim.Event[Gift]("gift")},
		Worlds: []sim.Kind{{Name: "hall", Handlers: []sim.Handler{
			sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Purse{}) }),
			sim.OnCommand(func(w *sim.World, e sim.Entity, pay Pay) error {
				sim.Col[Purse](w).Mut(e).Coins += pay.Coins
				return nil
			}),
		}}},
	}
}

func compile(t testing.TB, g sim.Game) *rules.Game {
	t.Helper()
	compiled, err := game.Compile(g)
	must(t, err)
	return compiled
}

// studio records worlds of a game, which it steps by hand.
type studio struct {
	t      testing.TB
	rules  *rules.Game
	folder *Folder
	log    *logging.Log
	logged bytes.Buffer // to be read after finish

	world    *world.World
	recorder *Recorder
}

func newStudio(t testing.TB, path string) *studio { return newStudioOf(t, bank(), path) }

func newStudioOf(t testing.TB, g sim.Game, path string) *studio {
	s := &studio{t: t, rules: compile(t, g)}
	var err error
	s.folder, err = OpenFolder(path, s.rules)
	must(t, err)
	s.log = logging.New(slog.New(slog.NewTextHandler(&s.logged, nil)))
	return s
}

// open starts a world, with a first tick in which a player joins.
func (s *studio) open(key string) *studio {
	config := world.Config{Kind: s.rules.Kinds[0], Key: key, Seed: 7, Instance: 9}
	s.recorder, s.world = s.folder.Record(config, s.log), world.New(s.rules, config)
	s.step(tick.In{Joins: []tick.Join{{Seat: 1, Player: "ann"}}})
	return s
}

func (s *studio) step(in tick.In) tick.Out {
	s.recorder.Before(in)
	out := s.world.Step(in)
	s.recorder.After(s.world, &out)
	return out
}

// pay reuses its acts, as a server's inbox does.
func (s *studio) pay(ticks int) *studio {
	acts := make([]tick.Act, 1)
	for i := range ticks {
		acts[0] = tick.Act{Seat: 1, Kind: tick.Command, Value: &Pay{int32(i + 1)}}
		s.step(tick.In{Acts: acts})
	}
	return s
}

// finish ends the world, and returns the folder's first recording, if it has one.
func (s *studio) finish() []byte {
	s.recorder.End(nil)
	s.folder.Wait(context.Background())
	s.log.Close(context.Background())
	return s.written()
}

func (s *studio) written() []byte {
	paths := s.paths()
	if len(paths) == 0 {
		return nil
	}
	data, err := os.ReadFile(paths[0])
	must(s.t, err)
	return data
}

func (s *studio) paths() []string {
	paths, err := filepath.Glob(filepath.Join(s.folder.path, "*"))
	must(s.t, err)
	return paths
}

// sample is a whole recording of four ticks.
func sample(t testing.TB) []byte { return newStudio(t, t.TempDir()).open("0").pay(3).finish() }

// play returns the last tick that ran, the notes, and the error.
func play(compiled *rules.Game, data []byte) (last uint64, notes string, err error) {
	r, err := NewReplay(compiled, bytes.NewReader(data), func(note string) { notes += note + "\n" })
	for err == nil {
		err = r.Step()
		last = r.Tick
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return last, notes, err
}

type rawRecord struct {
	sort byte
	body []byte
}

func split(t testing.TB, data []byte) (records []rawRecord) {
	s, err := newScanner(bytes.NewReader(data))
	must(t, err)
	for {
		sort, body, err := s.scan()
		if errors.Is(err, errTruncated) {
			return records
		}
		must(t, err)
		records = append(records, rawRecord{sort, slices.Clone(body)})
	}
}

func joined(records ...rawRecord) []byte {
	data := firstLine()
	for _, r := range records {
		data = appendBody(data, r.sort, r.body)
	}
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, text any, parts ...string) {
	t.Helper()
	got, _ := text.(string)
	if err, ok := text.(error); ok {
		got = err.Error()
	}
	if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got, part) }) {
		t.Errorf("want all of %q in: %v", parts, text)
	}
}
