package codec_test

import (
	"math"
	"testing"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

func TestANewFieldReorderedTypesAndARenamingLeaveEveryValueWhereItBelongs(t *testing.T) {
	type oldStats struct{ HP, Armour int32 }
	type newStats struct {
		HP     int32
		Luck   int32 `orrery:"default=5"`
		Armour int32
	}
	type mana struct{ Left int32 }
	s := shelf{}
	old := s.build(t, sim.Component[oldStats]("stats"), sim.Component[score]("score"), sim.Component[mana]("mana"))
	next := s.build(t, sim.Component[mana]("magic"), sim.Component[score]("score"), sim.Component[newStats]("stats"), sim.Renamed("mana", "magic"))
	got, err := next.DecodeEntities(old.EncodeEntities(entity(&oldStats{1, 2}, &score{3}, &mana{4})))
	expect(t, got, err, entity(&newStats{1, 5, 2}, &score{3}, &mana{4}))
	expect(t, len(next.SchemaMismatches()), nil, 0)
}

type of[T any] struct{ V T }

func fits[Old, New any](t *testing.T, old Old, want New, more ...sim.Type) {
	t.Helper()
	got, err := upgrade(t, of[Old]{old}, sim.Component[of[New]]("thing"), sim.Types(more...))
	expect(t, got, err, entity(&of[New]{want}))
}

func mismatches[Old, New any](t *testing.T, more ...sim.Type) {
	t.Helper()
	_, err := upgrade(t, of[Old]{}, sim.Component[of[New]]("thing"), sim.Types(more...))
	expectError(t, err, `component "thing"`, "field thing.v", `sim.Migrate("thing"`)
}

func TestATypeWidensWhereNoValueCanBeLost(t *testing.T) {
	fits(t, int8(-128), int32(-128))
	fits(t, uint16(65535), int32(65535))
	fits(t, uint32(math.MaxUint32), uint64(math.MaxUint32))
	fits(t, int16(-32768), float32(-32768))
	fits(t, int32(math.MaxInt32), float64(math.MaxInt32))
	fits(t, float32(0.1), float64(float32(0.1)))
	fits(t, math.MinInt, int64(math.MinInt))
	fits(t, int64(math.MaxInt), math.MaxInt)
	fits(t, uint(math.MaxUint), uint64(math.MaxUint))
	fits(t, int8(3), sim.Some(int16(3)))
	fits(t, sim.Optional[int8]{}, sim.Optional[int16]{})
	fits(t, [2]int8{1, 2}, [3]int16{1, 2, 0})
	fits(t, [2]int8{1, 2}, sim.ListOf[int16](1, 2))
}

func TestATypeThatCouldLoseAValueIsASchemaMismatch(t *testing.T) {
	mismatches[int32, int16](t)
	mismatches[int8, uint64](t)
	mismatches[uint32, int32](t)
	mismatches[uint64, int64](t)
	mismatches[int32, float32](t)
	mismatches[int64, float64](t)
	mismatches[float64, float32](t)
	mismatches[float32, int64](t)
	mismatches[bool, int8](t)
	mismatches[uint64, sim.Entity](t)
	mismatches[sim.Time, int64](t)
	mismatches[int, sim.Timer](t)
	mismatches[sim.Optional[int8], int8](t)
	mismatches[[3]int8, [2]int8](t)
	mismatches[sim.List[int8], [2]int8](t)
	mismatches[string, team](t, teams)
}

func TestAnEnumGoesByItsNames(t *testing.T) {
	fits(t, team(1), team(0), sim.Enum[team]("blue", "green", "red"))
	fits(t, team(1), "blue")
	mismatches[team, team](t, sim.Enum[team]("red", "green"))
}

func TestAnEnumValueWithNoNameNeverTakesAnothersName(t *testing.T) {
	fits(t, team(9), team(9), sim.Enum[team]("blue", "red"))
	fits(t, team(9), "9")
	_, err := upgrade(t, of[team]{2}, sim.Component[of[team]]("thing"), sim.Enum[team]("green", "red", "blue"))
	expectError(t, err, "had no name", `"blue"`)
}

func TestNewFieldsGetTheirDefaultsAtAnyDepth(t *testing.T) {
	type old struct{ A int8 }
	type next struct {
		B string `orrery:"default=new"`
		A int8   `orrery:"default=9"`
	}
	fits(t, sim.ListOf(old{0}, old{2}), sim.ListOf(next{"new", 0}, next{"new", 2}))
	fits(t, sim.Some(old{1}), sim.Some(next{"new", 1}))
	fits(t, [1]old{{1}}, [2]next{{"new", 1}, {"new", 9}})
}

func TestARenamedFieldKeepsItsValueEvenIfItsNameIsReused(t *testing.T) {
	type old struct{ HP, Shield int8 }
	type next struct {
		HP     int8
		Shield int8 `orrery:"was=HP"`
		Armour int8 `orrery:"was=Shield"`
	}
	fits(t, old{1, 2}, next{0, 1, 2})
}

func TestAFieldIsDroppedOnlyIfItIsRetired(t *testing.T) {
	type item struct{ Count, MaxHP int8 }
	type old struct{ Items sim.List[item] }
	type slot struct{ Count int8 }
	type next struct {
		Slots sim.List[slot] `orrery:"was=Items"`
	}
	saved, bag := old{sim.ListOf(item{1, 2})}, sim.Types(sim.Component[next]("bag"), sim.Renamed("thing", "bag"))
	_, err := upgrade(t, saved, bag)
	expectError(t, err, `was=maxHP`, `sim.Retired("thing.items.maxHP")`)
	for _, path := range []string{"thing.items.maxHP", "bag.Slots.MaxHP"} {
		got, err := upgrade(t, saved, bag, sim.Retired(path))
		expect(t, got, err, entity(&next{sim.ListOf(slot{1})}))
	}
}

func TestATypeIsDroppedWithItsTimersAndPostsOnlyIfItIsRetired(t *testing.T) {
	s := shelf{}
	old := s.build(t, sim.Component[score]("score"), sim.Event[ring]("ring"))
	row := old.EncodeEntities([]tick.Entity{{ID: 7, Components: []any{&score{}}, Timers: []tick.Timer{{ID: 1, Event: &ring{}}}}})

	forgetful := s.build(t)
	_, err := forgetful.DecodeEntities(row)
	expectError(t, err, "entity 7", `no component "score"`, `sim.Retired("score")`)
	expect(t, len(forgetful.SchemaMismatches()), nil, 2)

	next := s.build(t, sim.Retired("score"), sim.Renamed("ring", "bell"), sim.Retired("bell"))
	got, err := next.DecodeEntities(row)
	expect(t, got, err, entity())
	post, err := next.DecodeValue(old.EncodeValue(schema.Events, &ring{}))
	expect(t, post, err, nil)
}

func TestAValueThatDoesNotFitGoesToTheFirstMigrationThatItFits(t *testing.T) {
	next := sim.Types(sim.Component[of[int8]]("count"), sim.Component[score]("score"), sim.Renamed("thing", "count"),
		sim.Migrate("count", func(old of[int32]) []any { return []any{of[int8]{1}, score{old.V}} }),
		sim.Migrate("thing", func(of[int64]) []any { return nil }))
	got, err := upgrade(t, of[int16]{500}, next)
	expect(t, got, err, entity(&of[int8]{1}, &score{500}))
	got, err = upgrade(t, of[int64]{5}, next)
	expect(t, got, err, entity())
	_, err = upgrade(t, of[string]{}, next)
	expectError(t, err, "int8 cannot hold", "int32 cannot hold", "int64 cannot hold")
}

func TestAMigrationThatGoesWrongIsNamed(t *testing.T) {
	for want, convert := range map[string]func(of[int8]) []any{
		`migration of "thing" from codec_test.of[int8] panicked: oops`: func(of[int8]) []any { panic("oops") },
		"returned a codec_test.ring, which is not a saved component":   func(of[int8]) []any { return []any{ring{}} },
		"returned a <nil>":                     func(of[int8]) []any { return []any{nil} },
		"the component codec_test.score twice": func(of[int8]) []any { return []any{score{}, score{}} },
	} {
		_, err := upgrade(t, of[int8]{}, sim.Component[score]("score"), sim.Event[ring]("ring"), sim.Migrate("thing", convert))
		expectError(t, err, want)
	}
}

func TestAnEventMigratesToAtMostOne(t *testing.T) {
	s := shelf{}
	old := s.build(t, sim.Event[of[uint8]]("ring"))
	next := s.build(t, sim.Event[ring]("ring"), sim.Migrate("ring", func(old of[uint8]) []any { return []any{ring{1}, ring{2}}[:old.V] }))
	got, err := next.DecodeValue(old.EncodeValue(schema.Events, &of[uint8]{1}))
	expect(t, got, err, &ring{1})
	_, err = next.DecodeValue(old.EncodeValue(schema.Events, &of[uint8]{2}))
	expectError(t, err, "returned 2 values")
}

func TestAMigrationFromTheSavedTypeRunsThoughThatFitsTodays(t *testing.T) {
	cents := sim.Migrate("thing", func(old of[int32]) []any { return []any{of[int64]{100 * int64(old.V)}} })
	fits(t, int32(5), int64(500), cents)
	fits(t, int64(5), int64(5), cents)

	got, err := upgrade(t, of[int32]{5}, sim.Component[of[int32]]("cents"), sim.Renamed("thing", "cents"),
		sim.Migrate("thing", func(old of[int32]) []any { return []any{of[int32]{100 * old.V}} }))
	expect(t, got, err, entity(&of[int32]{500}))
}

func TestAValueThatMayOrMayNotBeForAMigrationIsRefused(t *testing.T) {
	_, err := upgrade(t, of[int16]{5}, sim.Component[of[int64]]("thing"), sim.Migrate("thing", func(of[int32]) []any { return nil }))
	expectError(t, err, "fits both", "{v int16}", `sim.Migrate("thing"`)
}
