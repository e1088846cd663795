package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

type mood uint8

type point struct {
	X float64 `orrery:"step=1,smooth"`
}

var compiler = Compiler{Enums: map[reflect.Type][]string{reflect.TypeFor[mood](): {"calm", "angry"}}}

// list is laid out as sim.List, which this package cannot import.
type list[T any] struct {
	_     ListMark
	Items []T
}

// tagged compiles a struct whose one field, F, is a T with the given tag.
func tagged[T any](tag string) (*Type, error) {
	field := reflect.StructField{Name: "F", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(fmt.Sprintf("orrery:%q", tag))}
	return compiler.Compile(reflect.StructOf([]reflect.StructField{field}))
}

func TestBadTagIsRefusedNamingFieldAndFix(t *testing.T) {
	for _, c := range []struct {
		compile   func(string) (*Type, error)
		tag, want string
	}{
		{tagged[int], "maximum=3", "the options are min, max"},
		{tagged[int], "max=ten", "give it a number, as in max=10"},
		{tagged[float64], "min=NaN", "give it a number"},
		{tagged[float64], "step=0", "a step is at least"},
		{tagged[int], "step=1", "only floats take"},
		{tagged[float64], "smooth", "must be a float with a step"},
		{tagged[float64], "step=1,smooth=false", "write smooth alone"},
		{tagged[list[float64]], "step=1,angle", "move it out"},
		{tagged[list[point]], "smooth", "move it out"},
		{tagged[bool], "max=1", "a limit that its type does not take"},
		{tagged[string], "min=1", "a limit that its type does not take"},
		{tagged[int], "min=2,max=1", "allows no value"},
		{tagged[uint8], "min=256", "allows no value"},
		{tagged[string], "max=-1", "make it 0 or more"},
		{tagged[list[int]], "max=-1", "make it 0 or more"},
		{tagged[int8], "default=128", "does not fit int8"},
		{tagged[bool], "default=maybe", "does not fit bool"},
		{tagged[mood], "default=1", "use one of calm, angry"},
		{tagged[[2]int], "default=1", "only numbers, bools, strings and enums take"},
	} {
		if _, err := c.compile(c.tag); err == nil || !strings.HasPrefix(err.Error(), "field F ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.tag, err, c.want)
		}
	}
}

func TestResetGivesDefaultsAtAnyDepthAndZeroElsewhere(t *testing.T) {
	type part struct {
		Mood mood    `orrery:"default=angry"`
		Size float32 `orrery:"default=0.5"`
	}
	type whole struct {
		On    bool `orrery:"default=true"`
		Parts [2]part
		Text  string
	}
	compiled, err := compiler.Compile(reflect.TypeFor[whole]())
	if err != nil {
		t.Fatal(err)
	}
	got := whole{Text: "left over"}
	compiled.Reset(reflect.ValueOf(&got).UnsafePointer())
	if got != (whole{On: true, Parts: [2]part{{1, 0.5}, {1, 0.5}}}) {
		t.Errorf("got %+v", got)
	}
}

func TestWireNameLowersLeadingCapitals(t *testing.T) {
	for name, want := range map[string]string{
		"X": "x", "HP": "hp", "MaxHP": "maxHP", "HPLeft": "hpLeft", "IDs": "ids", "Is": "is", "P2": "p2", "Über": "über",
	} {
		if got := wireName(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
