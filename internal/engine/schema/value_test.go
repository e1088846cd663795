package schema_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/sim"
)

type (
	Mood uint8
	Item struct {
		Name  string `orrery:"max=3"`
		Count int16  `orrery:"min=-5,max=5"`
	}
	// Sampler has a field of every kind.
	Sampler struct {
		On     bool
		Small  uint8
		Large  int
		Big    int64 `orrery:"max=1000"`
		Huge   uint64
		Single float32 `orrery:"min=-0.1,max=0.1"`
		Double float64
		Tenths float64 `orrery:"step=0.1,min=-1,max=1.26"`
		Mood   Mood
		Target sim.Entity
		When   sim.Time
		Maybe  sim.Optional[Item]
		Items  sim.List[Item] `orrery:"max=2"`
		Grid   [2][2]int8
	}
)

func typeOf[T any](t testing.TB) *schema.Type {
	compiler := schema.Compiler{
		Entities: []reflect.Type{reflect.TypeFor[sim.Entity]()}, Time: reflect.TypeFor[sim.Time](),
		Enums: map[reflect.Type][]string{reflect.TypeFor[Mood](): {"calm", "wary", "angry"}},
	}
	compiled, err := compiler.Compile(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func encode[T any](t testing.TB, value T) []byte {
	return typeOf[T](t).Append(nil, unsafe.Pointer(&value))
}

func accept[T any](t testing.TB, src []byte) (value T, err error) {
	err = typeOf[T](t).DecodeUntrusted(src, unsafe.Pointer(&value))
	return value, err
}

func randomSampler(r *rand.Rand) Sampler {
	item := func() Item { return Item{[]string{"", "abc", "世界🌍"}[r.IntN(3)], int16(r.IntN(11) - 5)} }
	s := Sampler{
		On: r.IntN(2) == 0, Small: uint8(r.Uint32()), Large: r.IntN(2e15+1) - 1e15, Big: 1000 - r.Int64(), Huge: r.Uint64(),
		Single: float32(r.IntN(3)-1) / 10, Double: r.NormFloat64() * 1e200, Tenths: float64(r.IntN(23)-10) / 10, Mood: Mood(r.IntN(3)),
		Target: sim.Entity(r.IntN(1e15)), When: sim.Time(r.Int32()), Grid: [2][2]int8{{-128, int8(r.Uint32())}, {0, 127}},
	}
	if r.IntN(2) == 0 {
		s.Maybe = sim.Some(item())
	}
	for range r.IntN(3) {
		s.Items = s.Items.Append(item())
	}
	return s
}

func TestValueWithinItsLimitsArrivesWholeAndNoPartOfItIsTaken(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		want := randomSampler(random)
		src := encode(t, want)
		if got, err := accept[Sampler](t, src); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("sent %+v\ngot  %+v, %v", want, got, err)
		}
		for _, bad := range [][]byte{src[:random.IntN(len(src))], append(src, 0)} {
			if _, err := accept[Sampler](t, bad); err == nil {
				t.Fatalf("%x was taken, though the value is %x", bad, src)
			}
		}
	}
}

func TestValueBeyondItsLimitsIsRefusedNamingTheField(t *testing.T) {
	for want, value := range map[string]Sampler{
		"double is NaN":                {Double: math.NaN()},
		"double is -Inf":               {Double: math.Inf(-1)},
		"single is +Inf":               {Single: float32(math.Inf(1))},
		"single is 0.125, and the mo":  {Single: 0.125},
		"tenths is -1.1, and the leas": {Tenths: -1.1},
		"big is 1001, and the most":    {Big: 1001},
		"mood is not one of its 3":     {Mood: 3},
		"maybe.name has 4 characters":  {Maybe: sim.Some(Item{Name: "abcd"})},
		"items has 3 items":            {Items: sim.ListOf(Item{}, Item{}, Item{})},
		"items.1.count is -6":          {Items: sim.ListOf(Item{}, Item{Count: -6})},
	} {
		_, err := accept[Sampler](t, encode(t, value))
		if fault, ok := errors.AsType[*schema.ValueError](err); !ok || !fault.Range || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func refusal[T any](t *testing.T, src []byte) error {
	_, err := accept[struct{ F T }](t, src)
	return err
}

func TestBytesThatNoClientOfOursWritesAreRefused(t *testing.T) {
	number := func(n int64) []byte { return binary.AppendVarint(nil, n) }
	for want, err := range map[string]error{
		"is 256, and the most is 255": refusal[uint8](t, number(256)),
		"is -1, and the least is 0":   refusal[uint](t, number(-1)),
		"is beyond":                   refusal[sim.Time](t, number(math.MinInt64)),
		"is not an entity":            refusal[sim.Entity](t, number(-1)),
		"is not one of":               refusal[Mood](t, number(256)),
		"neither true nor false":      refusal[bool](t, []byte{2}),
		"is not UTF-8":                refusal[string](t, []byte{1, 0xff}),
		"is cut short":                refusal[sim.List[int]](t, binary.AppendUvarint(nil, 1<<62)),
		"the most is 1024":            refusal[string](t, append(binary.AppendUvarint(nil, 1025), make([]byte, 1025)...)),
		"the most is 256":             refusal[sim.List[bool]](t, append(binary.AppendUvarint(nil, 257), make([]byte, 257)...)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFalseCountOfLargeItemsAllocatesLittle(t *testing.T) {
	type album struct{ Pages sim.List[[4096]float64] }
	compiled, src := typeOf[album](t), append(binary.AppendUvarint(nil, 256), make([]byte, 256)...)
	for name, read := range map[string]func([]byte, unsafe.Pointer) error{"Accept": compiled.DecodeUntrusted, "DecodeExact": compiled.DecodeExact} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := read(src, unsafe.Pointer(new(album)))
		runtime.ReadMemStats(&after)
		if err == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s allocated %d bytes, and returned %v", name, after.TotalAlloc-before.TotalAlloc, err)
		}
	}
}

func TestListOfTheShortestItemsIsTaken(t *testing.T) {
	type many struct{ All sim.List[Sampler] }
	want := many{sim.ListOf(make([]Sampler, 100)...)}
	if got, err := accept[many](t, encode(t, want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d items, %v", got.All.Len(), err)
	}
}

func TestSmoothStructInAListOrAnOptionalKeepsOnlyItsStep(t *testing.T) {
	type heading struct {
		Angle float64 `orrery:"step=0.5,angle"`
	}
	type route struct {
		Stops sim.List[sim.Position]
		Last  sim.Optional[heading]
		Here  sim.Position
	}
	fields := typeOf[route](t).Fields
	stop, last, here := fields[0].Type.Elem.Fields[0].Type, fields[1].Type.Elem.Fields[0].Type, fields[2].Type.Fields[0].Type
	if stop.Smooth || last.Smooth || last.Angle || !here.Smooth {
		t.Errorf("want only the last smooth of %+v, %+v and %+v", stop, last, here)
	}
	got, err := accept[route](t, encode(t, route{Stops: sim.ListOf(sim.Position{X: 1.13}), Last: sim.Some(heading{0.6})}))
	if err != nil || !reflect.DeepEqual(got, route{Stops: sim.ListOf(sim.Position{X: 1.125}), Last: sim.Some(heading{0.5})}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLimitBetweenTwoStepsIsReachedAndNotPassed(t *testing.T) {
	if got, err := accept[Sampler](t, encode(t, Sampler{Tenths: 1.26})); err != nil || got.Tenths != 1.26 {
		t.Errorf("got %v, %v", got.Tenths, err)
	}
}

func TestServersNumbersAreClampedToWhatJavaScriptHolds(t *testing.T) {
	type numbers struct {
		Low       int
		High      uint
		Far, None float64 `orrery:"step=1"`
	}
	got, err := accept[numbers](t, encode(t, numbers{math.MinInt64, math.MaxUint64, math.Inf(1), math.NaN()}))
	if err != nil || got != (numbers{-1e15, 1e15, 1e15, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzAccept(f *testing.F) {
	random, sampler := rand.New(rand.NewPCG(1, 2)), typeOf[Sampler](f)
	for range 8 {
		f.Add(encode(f, randomSampler(random)))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		var s, again Sampler
		if sampler.DecodeUntrusted(src, unsafe.Pointer(&s)) != nil {
			return
		}
		ok := s.Big <= 1000 && s.Single >= -0.1 && s.Single <= 0.1 && math.Abs(s.Double) <= math.MaxFloat64 &&
			s.Tenths >= -1 && s.Tenths <= 1.26 && s.Mood < 3 && s.Target <= 1e15 && s.Items.Len() <= 2
		for _, item := range s.Items.Append(s.Maybe.Or(Item{})).All() {
			ok = ok && utf8.ValidString(item.Name) && utf8.RuneCountInString(item.Name) <= 3 && item.Count >= -5 && item.Count <= 5
		}
		if !ok {
			t.Fatalf("%+v was taken", s)
		}
		err := sampler.DecodeUntrusted(sampler.Append(nil, unsafe.Pointer(&s)), unsafe.Pointer(&again))
		if err != nil || !bytes.Equal(sampler.AppendExact(nil, unsafe.Pointer(&s)), sampler.AppendExact(nil, unsafe.Pointer(&again))) {
			t.Fatalf("%+v came back as %+v, %v", s, again, err)
		}
	})
}
