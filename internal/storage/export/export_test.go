package export_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var marketName = tick.WorldID{Kind: "market", Key: "0"}

func codecOf(t failer, compiled *rules.Game, s store.Store) *codec.Codec {
	shapes, err := s.Shapes(context.Background())
	must(t, err)
	numbered := map[int64]string{}
	for _, shape := range shapes {
		numbered[shape.Number] = shape.Text
	}
	return codec.NewCodec(&compiled.Catalogue, numbered)
}

func TestAnExportComesBackByteForByte(t *testing.T) {
	s := memory.New()
	summary, err := load(bazaar(t), sample, s)
	must(t, err)
	expect(t, summary, export.Summary{Worlds: 1, Entities: 6, Characters: 2, Posts: 2})
	expect(t, exported(t, bazaar(t), s), sample)
}

func TestEveryValueSurvivesEvenAToolThatKnowsOnlyFloats(t *testing.T) {
	type team uint
	type flat struct {
		B   bool
		I8  int8
		I32 int32
		I64 int64
		I   int
		U16 uint16
		U64 uint64
		F32 float32
		F64 float64
		Fix float64 `orrery:"step=0.5"`
		S   string
		E   sim.Entity
		T   sim.Time
		Tm  sim.Timer
		En  team
		A   [2]struct{ X uint8 }
	}
	type everything struct {
		Many  sim.List[flat]
		Maybe sim.Optional[sim.Optional[bool]]
	}
	compiled := build(t, market, sim.Enum[team]("red", "7"), sim.Component[everything]("everything"))
	flats := rapid.Custom(func(t *rapid.T) flat {
		f := rapid.Make[flat]().Draw(t, "flat")
		f.S += rapid.SampledFrom([]string{"", "\xff", "\x00\u2028\\\"\r\n\ufffd"}).Draw(t, "tail")
		f.F64 = rapid.SampledFrom([]float64{f.F64, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}).Draw(t, "float")
		f.En = rapid.SampledFrom([]team{f.En, 0, 1, 7, math.MaxUint}).Draw(t, "team")
		return f
	})
	maybes := rapid.SampledFrom([]sim.Optional[sim.Optional[bool]]{{}, sim.Some(sim.Optional[bool]{}), sim.Some(sim.Some(true))})
	rapid.Check(t, func(t *rapid.T) {
		value := &everything{sim.ListOf(rapid.SliceOfN(flats, 0, 3).Draw(t, "many")...), maybes.Draw(t, "maybe")}
		h := rapid.Make[tick.Header]().Draw(t, "header")
		h.NextEntity, h.LastTimer, h.SectorSize = 3, 0, 100
		var file, rewritten strings.Builder
		must(t, export.WriteWorld(compiled, &file, "market", "0", h, []tick.Entity{{ID: 2, Components: []any{value}}}, nil))
		for line := range strings.Lines(file.String()) {
			var anything any
			must(t, json.Unmarshal([]byte(line), &anything))
			must(t, json.NewEncoder(&rewritten).Encode(anything))
		}
		s := imported(t, compiled, rewritten.String())
		expect(t, exported(t, compiled, s), file.String())

		stored, rows, err := s.World(context.Background(), marketName)
		must(t, err)
		expect(t, stored, store.WorldRecord{Name: marketName, Serial: 1, Header: codec.EncodeHeader(h)})
		entities, err := codecOf(t, compiled, s).DecodeEntities(rows[0].Data)
		must(t, err)
		expect(t, fmt.Sprintf("%#v", entities[0].Components[0]), fmt.Sprintf("%#v", value))
	})
}

func TestWriteWorldPrintsWhatExportWould(t *testing.T) {
	compiled := bazaar(t)
	entities := []tick.Entity{
		{ID: 2}, {ID: 3, Components: []any{&world.Parent{Entity: 4}}}, {ID: 4, Components: []any{&sim.Position{X: -1}}},
	}
	holdings := []tick.HeldCharacter{
		{Player: "bob", Leaving: true, Character: tick.Character{Entities: []tick.Entity{{ID: 6}}}},
		{Player: "ann", Character: tick.Character{Entities: []tick.Entity{{ID: 5}}}},
	}
	var file strings.Builder
	must(t, export.WriteWorld(compiled, &file, "market", "0", tick.Header{NextEntity: 7, SectorSize: 100}, entities, holdings))
	expect(t, again(t, compiled, file.String()), file.String())
	expect(t, linesWith(file.String(), `"entity":6`), []string{`{"world":"","player":"bob","entity":6,"components":{}}`})
}

func TestExportGoesThroughTodaysTypes(t *testing.T) {
	s := imported(t, bazaar(t), sample)
	expect(t, exported(t, build(t, market, others, sim.Component[token]("voucher"), sim.Renamed("token", "voucher")), s),
		strings.ReplaceAll(sample, `"token"`, `"voucher"`))

	var file strings.Builder
	err := export.Export(t.Context(), build(t, market, others), s, &file, nil)
	expectError(t, err, `world "market/0": entity 5: the game has no component "token"`)
	expect(t, linesWith(file.String(), `"end"`), nil)
}

func TestExportReportsAWriterThatFails(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(errors.New("disk full"))
	expectError(t, export.Export(t.Context(), bazaar(t), imported(t, bazaar(t), sample), w, nil), "disk full")
}

func TestProgressEndsAtItsTotal(t *testing.T) {
	var done, total int64
	watch := func(d, of int64) { done, total = d, of }
	s := memory.New()
	_, err := export.Import(t.Context(), bazaar(t), strings.NewReader(sample), s, export.Options{Progress: watch})
	must(t, err)
	expect(t, [2]int64{done, total}, [2]int64{24, 24})
	must(t, export.Export(t.Context(), bazaar(t), s, io.Discard, watch))
	expect(t, [2]int64{done, total}, [2]int64{9, 9})
}

func TestRetainedWorldAndItsPendingRemovalsComeBackFromAnExport(t *testing.T) {
	const removal = `{"id":-9,"dated":true,"due":"9223372036854775807","event":{"_removal":{"entity":5,"timer":0}}}`
	file := strings.Replace(sample, `"persistent":true}`, `"persistent":true,"retained":true}`, 1)
	file = strings.Replace(file, `"timers":[`, `"timers":[`+removal+`,`, 1)
	s := memory.New()
	_, err := load(bazaar(t), file, s)
	must(t, err)
	expect(t, strings.Count(file, "retained")+strings.Count(file, "_removal"), 2)
	expect(t, exported(t, bazaar(t), s), file)
}

func TestPostKeepsItsSendersClockThroughAnExport(t *testing.T) {
	file := edited(`"order":1,"from":"market/0"`, `"order":1,"from":"market/0","sent":{"instance":"81","now":"2500"}`)
	s := memory.New()
	_, err := load(bazaar(t), file, s)
	must(t, err)
	expect(t, strings.Count(file, `"sent"`), 1)
	expect(t, exported(t, bazaar(t), s), file)
}
