package orrerytest

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/sim"
)

// Replay runs a file that serve --record made, and returns the world as it is at the end, for reading. The test fails
// at the first tick that panics or differs from the recording. A recorded panic that no longer happens passes, and
// the replay ends with that tick.
func Replay(t testing.TB, rules sim.Game, path string) *sim.World {
	t.Helper()
	compiled, err := game.Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	r, err := recording.NewReplay(compiled, file, func(note string) { t.Logf("%s: %s", path, note) })
	for err == nil {
		err = r.Step()
		for _, failure := range r.Failures {
			if failure.Kind == tick.Panic {
				t.Fatalf("%s: tick %d panicked: %s", path, r.Tick, &failure)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("%s: %v", path, err)
	}
	return (*sim.World)(r.World)
}
