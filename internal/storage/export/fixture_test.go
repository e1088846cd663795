package export_test

import (
	"context"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

type (
	token struct{ Serial int16 }
	sign  struct {
		Text string `orrery:"default=blank"`
	}
	prices struct{ Bread float32 }
	ring   struct{ Times uint8 }
)

const (
	first  = `{"format":"orrery-export","version":2,"game":"bazaar"}` + "\n"
	last   = `{"end":true}` + "\n"
	header = `{"world":"market/0","header":{"instance":"18446744073709551615","tick":"90","now":"3000","paused":true,` +
		`"nextEntity":"100","lastTimer":"5","lastPost":"2","random":["1","9007199254740993"],"sectorSize":100,"persistent":true}}` + "\n"

	// sample has every sort of line, as Export writes them.
	sample = first +
		`{"key":"c2VjcmV0"}` + "\n" +
		header +
		`{"world":"market/0","entity":5,"components":{"position":{"x":-0.5,"y":250},"token":{"serial":7}}}
{"world":"market/0","entity":70,"components":{"parent":{"entity":5},"position":{"x":900,"y":900}}}
{"world":"market/0","resources":{"prices":{"bread":0.1}},"timers":[{"id":1,"dated":true,"due":1700000000000,"event":{"ring":{"times":2}}}]}
{"world":"market/0","entity":6,"components":{"sign":{"text":"Café 🍞"}}}
{"world":"market/0","made":{"x":1,"y":0}}
{"world":"market/0","player":"ann","character":{"instance":"18446744073709551615","now":"3000"}}
{"world":"market/0","player":"ann","entity":8,"components":{"parent":{"entity":9},"token":{"serial":8}}}
{"world":"market/0","player":"ann","entity":9,"components":{}}
{"world":"","player":"bob","character":{"instance":"4","now":"10"}}
{"world":"","player":"bob","entity":5,"components":{},"timers":[{"id":1,"dated":false,"due":20,"event":{"ring":{"times":1}}}]}
{"post":"z-1","order":1,"from":"market/0","to":{"world":"","player":"bob"},"event":{"ring":{"times":3}}}
{"post":"a-2","order":2,"from":"","to":{"world":"market/a/b","player":""},"event":{"ring":{"times":4}}}
` + last
)

var (
	market = sim.Kind{Name: "market", Persistent: true, Large: true, SectorSize: 100}
	// others is every type of the sample but token.
	others = sim.Types(sim.Component[sign]("sign"), sim.Resource[prices]("prices"), sim.Event[ring]("ring"))
	tokens = sim.Component[token]("token")
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func expect[T any](t failer, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func expectError(t failer, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func build(t failer, kind sim.Kind, types ...sim.Type) *rules.Game {
	t.Helper()
	compiled, err := game.Compile(sim.Game{Name: "bazaar", Types: types, Worlds: []sim.Kind{kind}})
	must(t, err)
	return compiled
}

func bazaar(t failer) *rules.Game { return build(t, market, others, tokens) }

func load(compiled *rules.Game, file string, into store.Store) (export.Summary, error) {
	return export.Import(context.Background(), compiled, strings.NewReader(file), into, export.Options{Overwrite: true})
}

func imported(t failer, compiled *rules.Game, file string) store.Store {
	t.Helper()
	s := memory.New()
	_, err := load(compiled, file, s)
	must(t, err)
	return s
}

func exported(t failer, compiled *rules.Game, s store.Store) string {
	t.Helper()
	var file strings.Builder
	must(t, export.Export(context.Background(), compiled, s, &file, nil))
	return file.String()
}

func again(t failer, compiled *rules.Game, file string) string {
	t.Helper()
	return exported(t, compiled, imported(t, compiled, file))
}

// edited is the sample with each old text replaced, once, by the one after it.
func edited(pairs ...string) string {
	file := sample
	for i := 0; i < len(pairs); i += 2 {
		file = strings.Replace(file, pairs[i], pairs[i+1], 1)
	}
	return file
}

func linesWith(file, word string) (lines []string) {
	for line := range strings.Lines(file) {
		if strings.Contains(line, word) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
