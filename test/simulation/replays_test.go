package simulation_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/storage/recording"
)

// checkReplays plays every recording, those that a crash cut short too, and so compares the hashes of each tick.
func (s *story) checkReplays() {
	rules := must(game.Compile(newGame(nobody{})))
	for _, path := range must(filepath.Glob(filepath.Join(s.folder, "*.orrec"))) {
		replay, err := recording.NewReplay(rules, bytes.NewReader(must(os.ReadFile(path))), func(note string) {
			if strings.Contains(note, "no longer does") { // That excuses other hashes only in another build.
				s.fail("replays", "%s: %s", filepath.Base(path), note)
			}
		})
		for err == nil {
			err = replay.Step()
			if err == nil {
				s.countReplayed(replay)
			}
		}
		if !errors.Is(err, io.EOF) {
			s.fail("replays", "%s: %v", filepath.Base(path), err)
		}
	}
}

func (s *story) countReplayed(replay *recording.Replay) {
	s.count("replayed tick")
	if len(replay.Failures) > 0 {
		s.count("replayed failure")
	}
	if len(replay.Inbox.Orders) > 0 {
		s.count("replayed retry")
	}
}
