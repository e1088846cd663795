package sqlite

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

const (
	// maxLiveRewrite is the largest file that is rewritten while a game runs, since saves wait meanwhile.
	maxLiveRewrite = 128 << 20
	// The pause after a scrub is scrubPause, or scrubRest times as long as the scrub took if that is more.
	scrubPause = 10 * time.Second
	scrubRest  = 50
)

// scrubber removes from the files what is left of erased characters. The setting secure_delete zeroes a deleted row, but
// neither its old versions in the log nor the copies that SQLite leaves behind when it moves rows between pages. So the
// database is rewritten, and the log emptied. It belongs to whoever has the writer's turn.
type scrubber struct {
	path    string
	conn    *conn
	rewrite bool        // The database may hold something erased.
	empty   bool        // The log may.
	resting *time.Timer // It wakes the writer when the pause is over. It is nil until the first scrub.
	rested  time.Time
}

// markOf names an empty file, which exists from an erasure until its scrub is complete.
func markOf(path string) string { return path + "-erased" }

func markErased(path string) error {
	if err := os.WriteFile(markOf(path), nil, 0o600); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// commitErasure returns after the scrub, unless that has to wait.
func (s *Store) commitErasure(ctx context.Context, erase job) error {
	err := s.write(ctx, func(c *conn) error {
		if err := s.writer.scrubber.expect(); err != nil {
			return err
		}
		return erase(c)
	})
	if err == nil {
		s.awaitWriter(ctx)
	}
	return err
}

// awaitWriter returns when the writer has finished what follows its last batch, and has it look at the scrubber again.
func (s *Store) awaitWriter(ctx context.Context) {
	_ = s.write(ctx, func(*conn) error { return nil })
}

// expect is called before an erasure is committed.
func (s *scrubber) expect() error {
	if !s.rewrite {
		if err := markErased(s.path); err != nil {
			return err
		}
	}
	s.rewrite, s.empty = true, true
	return nil
}

// resume finishes what an earlier process left to do, whatever the file's size.
func (s *scrubber) resume() {
	if _, err := os.Stat(markOf(s.path)); err == nil {
		s.rewrite = true
		s.scrub()
	}
}

// due reports whether there is work that a running game can afford.
func (s *scrubber) due() bool { return s.empty || s.rewrite && s.small() }

func (s *scrubber) small() bool {
	size, err := sizeOf(s.path)
	return err == nil && size <= maxLiveRewrite
}

// tend scrubs if that is due and the pause is over. It has wake called when the next pause is.
func (s *scrubber) tend(wake func()) {
	if !s.rewrite && !s.empty || time.Now().Before(s.rested) || !s.due() {
		return
	}
	began := time.Now()
	s.scrubLive()
	pause := max(scrubPause, scrubRest*time.Since(began))
	s.rested = time.Now().Add(pause)
	s.resting = time.AfterFunc(pause, wake)
}

// finish does not wait for the pause, since the store is closing.
func (s *scrubber) finish() {
	if s.resting != nil {
		s.resting.Stop()
	}
	if s.due() {
		s.scrubLive()
	}
}

func (s *scrubber) scrubLive() {
	if s.small() {
		s.scrub()
	} else {
		s.emptyLog()
	}
}

// scrub leaves what fails, as on a full disk or during a backup, for the next time. The erasure itself is safe.
func (s *scrubber) scrub() {
	if s.rewrite && s.conn.exec("VACUUM") == nil {
		s.rewrite = false
	}
	s.emptyLog()
}

func (s *scrubber) emptyLog() {
	emptied, _ := s.conn.emptyLog()
	s.empty = !emptied
	if emptied && !s.rewrite {
		_ = os.Remove(markOf(s.path))
	}
}
