package codec_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/sim"
)

func catalogueOf(t testing.TB, types ...sim.Type) *schema.Catalogue {
	t.Helper()
	rules, err := game.Compile(sim.Game{Name: "test", Types: types, Worlds: []sim.Kind{{Name: "field"}}})
	if err != nil {
		t.Fatal(err)
	}
	return &rules.Catalogue
}

// shelf numbers the shapes of one build after another, as a store does.
type shelf map[int64]string

func (s shelf) build(t testing.TB, types ...sim.Type) *codec.Codec {
	t.Helper()
	catalogue, known := catalogueOf(t, types...), map[string]bool{}
	for _, text := range s {
		known[text] = true
	}
	for _, text := range codec.Shapes(catalogue) {
		if !known[text] {
			s[int64(len(s)+1)] = text
		}
	}
	return codec.NewCodec(catalogue, s)
}

func entity(components ...any) []tick.Entity { return []tick.Entity{{ID: 7, Components: components}} }

// upgrade saves a value as the component "thing", and loads it in a build with other declarations.
func upgrade[Old any](t *testing.T, old Old, next ...sim.Type) ([]tick.Entity, error) {
	t.Helper()
	s := shelf{}
	row := s.build(t, teams, sim.Component[Old]("thing")).EncodeEntities(entity(&old))
	return s.build(t, next...).DecodeEntities(row)
}

// show spells a value out, so that NaN equals itself and -0 is not 0.
func show(value any) string {
	switch v := value.(type) {
	case []tick.Entity:
		var b strings.Builder
		for _, e := range v {
			fmt.Fprintf(&b, "entity %d\n", e.ID)
			for _, c := range e.Components {
				fmt.Fprintf(&b, "  %s\n", show(c))
			}
			for _, t := range e.Timers {
				fmt.Fprintf(&b, "  timer %d %t %d %s\n", t.ID, t.Dated, t.Due, show(t.Event))
			}
		}
		return b.String()
	case nil:
		return "nil"
	}
	return fmt.Sprintf("%#v", reflect.Indirect(reflect.ValueOf(value)))
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func expect(t failer, got any, err error, want any) {
	t.Helper()
	if err != nil || show(got) != show(want) {
		t.Fatalf("got %s, error %v\nwant %s", show(got), err, show(want))
	}
}

func expectError(t failer, err error, words ...string) {
	t.Helper()
	for _, fixed64 := range words {
		if err == nil || !strings.Contains(err.Error(), fixed64) {
			t.Fatalf("got the error %v, want one with %q", err, fixed64)
		}
	}
}
