package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type (
	Health   struct{ HP int }
	Poisoned struct{}
	Team     struct{ Number int }
	Purse    struct{ Gold int }
	Round    struct {
		Number int    `orrery:"default=1"`
		Title  string `orrery:"default=warm-up"`
	}
	Throttle struct {
		Level int `orrery:"min=0,max=9"`
	}
	// Note is a command, a message and an event.
	Note struct {
		Text string `orrery:"max=20"`
	}
)

var types = sim.Types(
	sim.Component[Health]("health", sim.Replicated),
	sim.Component[Poisoned]("poisoned", sim.Replicated),
	sim.Component[Team]("team"),
	sim.Component[Purse]("purse", sim.OwnerOnly),
	sim.Resource[Round]("round", sim.Replicated),
	sim.Input[Throttle]("throttle"),
	sim.Command[Note]("note"),
	sim.Message[Note]("note"),
	sim.Event[Note]("note"),
)

// gameOf makes a game of one kind of world, which ticks ten times a second.
func gameOf(kind sim.Kind) sim.Game {
	kind.Name, kind.TickRate = "yard", 10
	return sim.Game{Name: "test", Types: []sim.Type{types}, Worlds: []sim.Kind{kind}}
}

func start(t testing.TB, handlers ...sim.Handler) (*orrerytest.Game, *sim.World) {
	t.Helper()
	return startKind(t, sim.Kind{Handlers: handlers})
}

func startKind(t testing.TB, kind sim.Kind) (*orrerytest.Game, *sim.World) {
	t.Helper()
	g := startAwake(t, gameOf(kind))
	return g, g.World()
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not mention %q", text, part)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// verdict returns the code and the reason of an error from the server.
func verdict(err error) string {
	if e, ok := errors.AsType[*client.Error](err); ok {
		return e.Code + ": " + e.Reason
	}
	return fmt.Sprint(err)
}

// journal collects what game code did, in order.
type journal []string

func (j *journal) add(words ...any) { *j = append(*j, strings.TrimSpace(fmt.Sprintln(words...))) }

// expect checks the entries since the last call.
func (j *journal) expect(t testing.TB, want ...string) {
	t.Helper()
	same(t, "what happened", []string(*j), want)
	*j = nil
}

// lenient is a test that notes a game's mistakes instead of failing.
type lenient struct {
	testing.TB
	mistakes []string
}

func (l *lenient) Errorf(format string, args ...any) {
	l.mistakes = append(l.mistakes, fmt.Sprintf(format, args...))
}

// startAwake is for a test that steps a world with nobody in it.
func startAwake(t testing.TB, game sim.Game) *orrerytest.Game {
	t.Helper()
	return orrerytest.StartWith(t, game, orrerytest.Options{KeepAwake: true})
}
