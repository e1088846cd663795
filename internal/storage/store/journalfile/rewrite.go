package journalfile

import (
	"bufio"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"

	"github.com/orrery/orrery/internal/storage/store"
)

// spareBytes is how much the file may hold beyond three times its live data before it is rewritten.
const spareBytes = 16 << 20

func (f *File) rewritePath() string { return f.path + ".new" }

// rewriteIfMostlyDead starts a rewrite in the background. mu is held.
func (f *File) rewriteIfMostlyDead() {
	if f.shrinking || f.size < max(3*f.liveBytes+spareBytes, f.retryAt) {
		return
	}
	f.retryAt = f.size + spareBytes
	f.shrinking = true
	go func() {
		_ = f.rewrite() // If it fails, the file is as it was, and only grows.
		f.mu.Lock()
		defer f.mu.Unlock()
		f.shrinking = false
	}()
}

// rewrite replaces the file with one that has only the live entries. Writes go on meanwhile.
func (f *File) rewrite() error {
	f.rewriting.Lock()
	defer f.rewriting.Unlock()
	f.mu.Lock()
	closed := f.closed
	live := maps.Clone(f.table)
	f.sinceRewrite = [][]byte{}
	f.mu.Unlock()
	if closed {
		return store.ErrClosed
	}
	err := f.writeReplacement(live)
	if err != nil {
		f.mu.Lock()
		f.sinceRewrite = nil
		f.mu.Unlock()
		_ = os.Remove(f.rewritePath())
	}
	return err
}

func (f *File) writeReplacement(live store.JournalTable) error {
	next, err := os.OpenFile(f.rewritePath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer next.Close()
	out := bufio.NewWriterSize(next, 1<<20) // It remembers its first error until Flush.
	_, _ = out.WriteString(firstLine)
	for name, entries := range live {
		for _, entry := range entries {
			_, _ = out.Write(encodeFrame([]store.JournalChange{{World: name, JournalEntry: entry}}))
		}
	}
	if err := errors.Join(out.Flush(), next.Sync()); err != nil {
		return err
	}

	// All that has been synced in the old file must be synced in the new one before that takes its name.
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mu.Lock()
	err = f.catchUp(out)
	f.mu.Unlock()
	if err := errors.Join(err, next.Sync()); err != nil {
		return err
	}
	if runtime.GOOS != "windows" {
		// Freeing a large file takes long. While it is open here, that cannot happen in the rename.
		if old, err := os.Open(f.path); err == nil {
			defer old.Close()
		}
	}
	if err := f.replaceWith(next, out); err != nil {
		return err
	}
	return f.syncFolder(filepath.Dir(f.path))
}

// catchUp gives the new file the frames that the old one has had since the last call. mu is held.
func (f *File) catchUp(out *bufio.Writer) error {
	for _, frame := range f.sinceRewrite {
		_, _ = out.Write(frame)
	}
	f.sinceRewrite = [][]byte{}
	return out.Flush()
}

func (f *File) replaceWith(next *os.File, out *bufio.Writer) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.catchUp(out)
	info, statErr := next.Stat()
	if err := errors.Join(err, statErr, next.Close()); err != nil {
		return err
	}
	if f.file != nil {
		_ = f.file.Close() // Windows cannot replace a file that is open. The next use opens it again.
		f.file = nil
	}
	if err := os.Rename(f.rewritePath(), f.path); err != nil {
		return err
	}
	f.size = info.Size()
	f.retryAt = 0
	f.sinceRewrite = nil
	return nil
}
