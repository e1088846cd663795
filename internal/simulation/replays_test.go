package simulation_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/record"
)

// checkReplays plays every recording, those that a crash cut short too, and so compares the hashes of each tick.
func (s *story) checkReplays() {
	rules := must(game.Compile(newGame(nobody{})))
	for _, path := range must(filepath.Glob(filepath.Join(s.folder, "*.orrec"))) {
		replay, err := record.NewReplay(rules, bytes.NewReader(must(os.ReadFile(path))), func(string) {})
		for err == nil {
			if err = replay.Step(); err == nil {
				s.count("replayed tick")
			}
		}
		if !errors.Is(err, io.EOF) {
			s.fail("replays", "%s: %v", filepath.Base(path), err)
		}
	}
}
