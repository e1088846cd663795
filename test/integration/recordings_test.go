package integration_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRecordingsExpireButNotThoseOfTheFirstVersion(t *testing.T) {
	for option, keep := range map[time.Duration]time.Duration{0: 7 * 24 * time.Hour, time.Hour: time.Hour} {
		folder := t.TempDir()
		onFakeClock(t, func(t *testing.T, s *stage) {
			s.options.Record = folder
			s.join("ann", "0")
			must(t, s.shutdown())
		})
		must(t, os.WriteFile(filepath.Join(folder, "first.orrec"), []byte("orrery-recording 1\n"), 0o600))
		must(t, os.WriteFile(filepath.Join(folder, "notes.txt"), []byte("orrery-recording 2\n"), 0o600))
		onFakeClock(t, func(t *testing.T, s *stage) {
			files := func() []string {
				paths, err := filepath.Glob(filepath.Join(folder, "*"))
				must(t, err)
				return paths
			}
			for _, path := range files() {
				must(t, os.Chtimes(path, time.Time{}, time.Now().Add(90*time.Second-keep)))
			}
			s.options.Record, s.options.KeepRecordings = folder, option
			s.start()
			pass(time.Minute)
			wantEqual(t, "files before their time", len(files()), 3)
			pass(time.Minute)
			wantEqual(t, "files after it", len(files()), 2)
			wantEqual(t, "the first of them", filepath.Base(files()[0]), "first.orrec")
		})
	}
}
