package codec_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/sim"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type (
	team  uint8
	score struct{ Coins int32 }
	ring  struct{ Times int8 }
	flat  struct {
		B   bool
		I8  int8
		I16 int16
		I32 int32
		I64 int64
		I   int
		U8  uint8
		U16 uint16
		U32 uint32
		U64 uint64
		U   uint
		F32 float32
		F64 float64
		Fix float64 `orrery:"step=0.5"`
		S   string
		E   sim.Entity
		T   sim.Time
		Tm  sim.Timer
		En  team
		A   [2]struct{ X int8 }
		No  struct{}
	}
	everything struct {
		Flat  flat
		Maybe sim.Optional[flat]
		Many  sim.List[flat]
	}
)

var teams = sim.Enum[team]("red", "blue")

var allTypes = sim.Types(teams, sim.Component[everything]("everything"), sim.Resource[score]("score"), sim.Event[ring]("ring"))

func drawFlat(t *rapid.T) flat {
	f := rapid.Make[flat]().Draw(t, "flat")
	f.S += string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
	f.F64 = rapid.SampledFrom([]float64{f.F64, math.NaN(), math.Inf(-1), math.Copysign(0, -1)}).Draw(t, "float")
	return f
}

func drawEverything(t *rapid.T) *everything {
	e := &everything{Flat: drawFlat(t), Many: sim.ListOf(rapid.SliceOfN(rapid.Custom(drawFlat), 0, 3).Draw(t, "many")...)}
	if rapid.Bool().Draw(t, "maybe") {
		e.Maybe = sim.Some(drawFlat(t))
	}
	return e
}

func TestEveryKindComesBackExactly(t *testing.T) {
	coder := shelf{}.build(t, allTypes)
	rapid.Check(t, func(t *rapid.T) {
		timer := tick.Timer{ID: rapid.Int64().Draw(t, "id"), Dated: rapid.Bool().Draw(t, "dated"), Due: rapid.Int64().Draw(t, "due"), Event: &ring{3}}
		entities := []tick.Entity{
			{ID: rapid.Uint64Min(2).Draw(t, "entity"), Components: []any{drawEverything(t), &sim.Public{}}, Timers: []tick.Timer{timer}},
			{ID: 1, Components: []any{&score{4}}},
			{ID: 2},
		}
		got, err := coder.DecodeEntities(coder.EncodeEntities(entities))
		expect(t, got, err, entities)

		ch, err := coder.DecodeCharacter(coder.EncodeCharacter(tick.Character{Instance: math.MaxUint64, Now: timer.Due, Entities: entities}))
		expect(t, ch.Entities, err, entities)
		expect(t, []any{ch.Instance, ch.Now}, nil, []any{uint64(math.MaxUint64), timer.Due})

		value, err := coder.DecodeValue(coder.EncodeValue(schema.Components, entities[0].Components[0]))
		expect(t, value, err, entities[0].Components[0])

		header := rapid.Make[tick.Header]().Draw(t, "header")
		back, err := codec.DecodeHeader(codec.EncodeHeader(header))
		expect(t, back, err, header)
	})
}

func TestEveryKindCanBeConvertedOrPassedOver(t *testing.T) {
	type before struct {
		Gone everything
		Kept everything
	}
	type after struct{ Kept everything }
	s := shelf{}
	old := s.build(t, teams, sim.Component[before]("thing"))
	next := s.build(t, teams, sim.Component[after]("thing"), sim.Retired("thing.gone"))
	rapid.Check(t, func(t *rapid.T) {
		value := before{*drawEverything(t), *drawEverything(t)}
		got, err := next.DecodeEntities(old.EncodeEntities(entity(&value)))
		expect(t, got, err, entity(&after{value.Kept}))
	})
}

func TestVersionOneStaysAsItWasWritten(t *testing.T) {
	const text = `{"version":1,"family":"resource","name":"score","layout":{"kind":"struct","fields":[{"name":"coins","kind":"int32"}]}}`
	coder := shelf{1: text}.build(t, sim.Resource[score]("score"))
	row := coder.EncodeEntities([]tick.Entity{{ID: 1, Components: []any{&score{-2}}}})
	expect(t, hex.EncodeToString(row), nil, hex.EncodeToString(sealed([]byte{1, 'R', 1, 2, 1, 1, 1, 3, 0})))
}

func TestARowOfNothingIsStillARow(t *testing.T) {
	coder := shelf{}.build(t)
	got, err := coder.DecodeEntities(coder.EncodeEntities(nil))
	expect(t, got, err, []tick.Entity{})
}

func TestTagsAreNoPartOfAShape(t *testing.T) {
	type plain struct{ X float64 }
	type tagged struct {
		X float64 `orrery:"step=0.5,max=3,default=1"`
	}
	s := shelf{}
	s.build(t, sim.Component[plain]("thing"))
	count := len(s)
	s.build(t, sim.Component[tagged]("thing"))
	expect(t, len(s), nil, count)
}

func TestShapesUsedFindsThoseOfComponentsTimersAndPosts(t *testing.T) {
	s := shelf{}
	coder := s.build(t, allTypes)
	entities := []tick.Entity{{ID: 1, Components: []any{&score{}}, Timers: []tick.Timer{{ID: 1, Event: &ring{}}}}}
	var names []string
	for _, blob := range [][]byte{
		coder.EncodeEntities(entities), coder.EncodeCharacter(tick.Character{Entities: entities}), coder.EncodeValue(schema.Events, &ring{}),
	} {
		err := codec.ShapesUsed(blob, func(number int64) { names = append(names, strings.Split(s[number], `"`)[9]) })
		expect(t, nil, err, nil)
	}
	expect(t, names, nil, []string{"score", "ring", "score", "ring", "ring"})
}

func TestEachSectorHasAHomeOfItsOwn(t *testing.T) {
	const edge = 1<<30 + 16
	expect(t, codec.Home(tick.Place{}), nil, int64(0))
	expect(t, codec.PlaceOf(0), nil, tick.Place{})
	for _, x := range []int32{-edge, -1, 0, 1, edge} {
		for _, y := range []int32{-edge, -1, 0, 1, edge} {
			place := tick.Place{Sector: tick.Sector{X: x, Y: y}, Placed: true}
			expect(t, codec.PlaceOf(codec.Home(place)), nil, place)
		}
	}
}

func sealed(blob []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(blob), crc32.Checksum(blob, crc32.MakeTable(crc32.Castagnoli)))
}

func TestAnyFlippedBitOrCutIsDamage(t *testing.T) {
	coder := shelf{}.build(t, allTypes)
	row := coder.EncodeEntities(entity(&everything{}))
	for i := range 8 * len(row) {
		bad := bytes.Clone(row)
		bad[i/8] ^= 1 << (i % 8)
		_, err := coder.DecodeEntities(bad)
		expectError(t, err, "damaged")
		_, err = coder.DecodeEntities(row[:i/8])
		expectError(t, err, "damaged")
	}
	_, err := coder.DecodeCharacter(row)
	expectError(t, err, "damaged")
}

func TestANewerFormatIsRefusedAsSuch(t *testing.T) {
	coder := shelf{1: `{"version":2,"layout":[]}`}.build(t)
	expectError(t, coder.SchemaMismatches()[1], "format 2", "newer build")
	_, err := coder.DecodeEntities(sealed([]byte{2, 'R', 0}))
	expectError(t, err, "format 2", "newer build")
}

func TestAFalseCountAsksForNoMemory(t *testing.T) {
	_, err := shelf{}.build(t).DecodeEntities(sealed(binary.AppendUvarint([]byte{1, 'R'}, 1<<60)))
	expectError(t, err, "cut short")
}

// FuzzDecode seals what it is given, so that it gets past the checksum.
func FuzzDecode(f *testing.F) {
	s := shelf{}
	coder := s.build(f, allTypes)
	value := &everything{Maybe: sim.Some(flat{S: "text"}), Many: sim.ListOf(flat{})}
	entities := []tick.Entity{{ID: 2, Components: []any{value}, Timers: []tick.Timer{{ID: 1, Event: &ring{}}}}}
	var number int64
	_ = codec.ShapesUsed(coder.EncodeValue(schema.Components, value), func(n int64) { number = n })
	for _, blob := range [][]byte{
		coder.EncodeEntities(entities), coder.EncodeCharacter(tick.Character{Entities: entities}),
		coder.EncodeValue(schema.Components, value), codec.EncodeHeader(tick.Header{}),
		coder.EncodeCheckpoint(&tick.Checkpoint{Entities: entities, Saving: &tick.SavingState{}}),
	} {
		f.Add(blob[:len(blob)-4], s[number])
		f.Add(blob[:len(blob)-4], strings.Replace(s[number], `"many"`, `"gone"`, 1))
	}
	catalogue := catalogueOf(f, allTypes, sim.Retired("everything.gone"))
	f.Fuzz(func(_ *testing.T, body []byte, shape string) {
		s[number] = shape
		coder, blob := codec.NewCodec(catalogue, s), sealed(body)
		_, _ = coder.DecodeEntities(blob)
		_, _ = coder.DecodeCharacter(blob)
		_, _ = coder.DecodeValue(blob)
		_, _ = coder.DecodeCheckpoint(blob)
		_, _ = codec.DecodeHeader(blob)
		_ = codec.ShapesUsed(blob, func(int64) {})
	})
}

// BenchmarkRows takes 11,000 entities of three small components, in full rows.
func BenchmarkRows(b *testing.B) {
	type velocity struct{ X, Y float32 }
	coder := shelf{}.build(b, sim.Component[velocity]("velocity"), sim.Component[score]("score"))
	var entities []tick.Entity
	for i := range 11_000 {
		entities = append(entities, tick.Entity{ID: uint64(i + 2), Components: []any{&sim.Position{X: float64(i)}, &velocity{1, 2}, &score{7}}})
	}
	var rows [][]byte
	for row := range slices.Chunk(entities, tick.BlockSize) {
		rows = append(rows, coder.EncodeEntities(row))
	}
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			for row := range slices.Chunk(entities, tick.BlockSize) {
				coder.EncodeEntities(row)
			}
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			for _, row := range rows {
				if _, err := coder.DecodeEntities(row); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
