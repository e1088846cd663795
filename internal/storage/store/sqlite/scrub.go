package sqlite

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

const (
	// maxLiveRewrite is the largest file that is rewritten while a game runs, since saves wait
	// meanwhile.
	maxLiveRewrite = 128 << 20
	// The pause after a scrub is scrubPause, or scrubPauseFactor times as long as the scrub took if
	// that is more.
	scrubPause       = 10 * time.Second
	scrubPauseFactor = 50
)

// scrubber removes the traces of erased characters from the files. The setting secure_delete zeroes
// a deleted row. But it reaches neither the row's old versions in the log, nor the copies that
// SQLite leaves behind when it moves rows between pages. So the scrubber rewrites the database and
// empties the log. Only whoever has the write connection may use it.
type scrubber struct {
	path          string
	conn          *conn
	needsVacuum   bool // The database file may still hold erased data.
	needsEmptyLog bool // The log may still hold erased data.

	pausedUntil time.Time
	// pauseTimer wakes the writer at pausedUntil. It is nil until the first scrub.
	pauseTimer *time.Timer
}

// markerPath names an empty file that exists from an erasure until its scrub is complete. It tells
// the next process to finish a scrub that a crash cut short.
func markerPath(path string) string { return path + "-erased" }

func markErased(path string) error {
	if err := os.WriteFile(markerPath(path), nil, 0o600); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// commitErasure commits a change that erases players. It returns after the scrub, unless the scrub
// has to be put off. The copies come first, so that a crash cannot leave a player only in those.
func (s *Store) commitErasure(ctx context.Context, players []string, erase job) error {
	if err := s.checkWritable(ctx); err != nil {
		return err
	}
	if err := s.eraseFromCopies(players); err != nil {
		return err
	}
	err := s.write(ctx, func(c *conn) error {
		if err := s.writer.scrubber.beforeErasure(); err != nil {
			return err
		}
		return erase(c)
	})
	if err == nil {
		s.awaitWriter(ctx)
	}
	return err
}

// awaitWriter sends the writer an empty job. So it returns once the writer has finished the work
// that follows its last batch, and it makes the writer check again whether a scrub is due.
func (s *Store) awaitWriter(ctx context.Context) {
	_ = s.write(ctx, func(*conn) error { return nil })
}

// beforeErasure notes, also on the disk, that a scrub will be needed.
func (s *scrubber) beforeErasure() error {
	if !s.needsVacuum {
		if err := markErased(s.path); err != nil {
			return err
		}
	}
	s.needsVacuum = true
	s.needsEmptyLog = true
	return nil
}

// resume finishes what an earlier process left to do, whatever the file's size.
func (s *scrubber) resume() {
	if _, err := os.Stat(markerPath(s.path)); err == nil {
		s.needsVacuum = true
		s.scrub()
	}
}

// isDue reports whether there is work that a running game can afford.
func (s *scrubber) isDue() bool { return s.needsEmptyLog || s.needsVacuum && s.isSmall() }

func (s *scrubber) isSmall() bool {
	size, err := fileSize(s.path)
	return err == nil && size <= maxLiveRewrite
}

// scrubIfDue scrubs if there is work and the last pause is over. It then starts a new pause, and
// calls wake at the end of it.
func (s *scrubber) scrubIfDue(wake func()) {
	clean := !s.needsVacuum && !s.needsEmptyLog
	if clean || time.Now().Before(s.pausedUntil) || !s.isDue() {
		return
	}
	began := time.Now()
	s.scrubLive()
	pause := max(scrubPause, scrubPauseFactor*time.Since(began))
	s.pausedUntil = time.Now().Add(pause)
	s.pauseTimer = time.AfterFunc(pause, wake)
}

// finish does any scrub that is due without waiting for the pause, since the store is closing.
func (s *scrubber) finish() {
	if s.pauseTimer != nil {
		s.pauseTimer.Stop()
	}
	if s.isDue() {
		s.scrubLive()
	}
}

// scrubLive does as much as a running game can afford. A large file is rewritten at the next start.
func (s *scrubber) scrubLive() {
	if s.isSmall() {
		s.scrub()
	} else {
		s.emptyLog()
	}
}

// scrub rewrites the database and empties the log. A step that fails, as on a full disk or during a
// backup, is left for the next time. The erasure itself is already committed.
func (s *scrubber) scrub() {
	if s.needsVacuum && s.conn.exec("VACUUM") == nil {
		s.needsVacuum = false
	}
	s.emptyLog()
}

func (s *scrubber) emptyLog() {
	emptied, _ := s.conn.emptyLog()
	s.needsEmptyLog = !emptied
	if emptied && !s.needsVacuum {
		_ = os.Remove(markerPath(s.path))
	}
}
