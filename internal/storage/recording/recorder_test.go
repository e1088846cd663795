package recording

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// pass lets a time go by on the fake clock, and the recorders do what they would in it.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantStopped(t *testing.T, s *studio, why string) {
	t.Helper()
	if log := s.logged.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, why) {
		t.Errorf("want one line with %q, got:\n%s", why, log)
	}
}

func wantPlayedUntilStopped(t *testing.T, s *studio, why string) (last uint64) {
	t.Helper()
	last, notes, err := play(s.rules, s.finish())
	must(t, err)
	wantText(t, notes, "recording stopped", why)
	wantStopped(t, s, why)
	return last
}

func TestTicksReachTheDiskWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudio(t, t.TempDir()).open("0").pay(9)
		defer s.finish()
		pass(time.Second)
		if last, _, err := play(s.rules, s.written()); last != 10 || err != nil {
			t.Errorf("played to tick %d: %v", last, err)
		}
	})
}

func TestFullQueueEndsTheRecordingWithoutAGapOrAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudio(t, t.TempDir()).open("0").pay(1000)
		pass(time.Second)
		if last := wantPlayedUntilStopped(t, s.pay(5), "fell 10 s behind"); last != 300 {
			t.Errorf("played to tick %d, want the 300 that were queued", last)
		}
	})
}

func TestFileStopsAtItsLimit(t *testing.T) {
	s := newStudio(t, t.TempDir())
	s.folder.fileLimit = 12 << 10
	last := wantPlayedUntilStopped(t, s.open("0").pay(250), "file has reached its limit")
	if size := len(s.written()); last < 10 || size > 12<<10 {
		t.Errorf("%d ticks in %d bytes", last, size)
	}
}

func TestFolderStopsAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudio(t, t.TempDir())
		s.folder.folderLimit = 12 << 10
		s.open("0").pay(9)
		pass(time.Second)
		if last := wantPlayedUntilStopped(t, s.pay(250), "folder has reached its limit"); last != 10 {
			t.Errorf("played to tick %d", last)
		}
	})
}

func TestOldRecordingsFillAFolderUntilTheyAreDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := filepath.Join(t.TempDir(), "old"+extension)
		must(t, os.WriteFile(old, make([]byte, 20<<10), 0o600))
		s := newStudio(t, filepath.Dir(old))
		s.folder.folderLimit = 20 << 10
		s.open("refused").recorder.End(nil)
		pass(measurePeriod)
		must(t, os.Remove(old))
		s.open("taken").finish()
		wantStopped(t, s, "hall/refused")
		if paths := s.paths(); len(paths) != 1 || !strings.Contains(paths[0], "taken") {
			t.Errorf("the folder holds %q", paths)
		}
	})
}

func TestFailingDiskIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStudio(t, t.TempDir()).open("0")
		pass(time.Second)
		must(t, os.RemoveAll(s.folder.path))
		for range 30 {
			s.pay(30)
			pass(time.Second)
		}
		s.finish()
		wantStopped(t, s, "recording stopped, and the world goes on")
	})
}

func TestValueThatCannotBeEncodedStopsOnlyTheRecording(t *testing.T) {
	s := newStudio(t, t.TempDir()).open("0")
	s.recorder.Before(tick.In{Posts: []tick.Delivery{{Event: new(int)}}})
	wantPlayedUntilStopped(t, s, "could not be encoded")
}

func TestFileIsPrivateAndSafelyNamedWhateverTheKey(t *testing.T) {
	s := newStudio(t, t.TempDir()).open("../*:\x00é" + strings.Repeat("k", 120))
	s.finish()
	info, err := os.Stat(s.paths()[0])
	must(t, err)
	if !regexp.MustCompile(`^hall-_{7}k{33}-[0-9T.]+Z-\d+\.orrec$`).MatchString(info.Name()) {
		t.Errorf("the name is %q", info.Name())
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
