package journalfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

func (f *File) keptFolder() string { return filepath.Join(filepath.Dir(f.path), "kept-journals") }

// KeepJournal implements store.Journals. The file's name leaves out the world's key, which a player may
// have chosen.
func (f *File) KeepJournal(ctx context.Context, name tick.WorldID, recording []byte) (string, error) {
	f.mu.Lock()
	err := f.check(ctx)
	f.mu.Unlock()
	if err != nil {
		return "", err
	}
	return f.keep(name.Kind+"-*.orrec", recording)
}

// keep writes a file whose name ends as os.CreateTemp makes of a pattern, and deletes the oldest ones past
// the limits.
func (f *File) keep(pattern string, data []byte) (path string, err error) {
	folder := f.keptFolder()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, time.Now().UTC().Format("20060102T150405.000Z-")+pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	kept, err := os.ReadDir(folder) // The names sort by date.
	var bytes int64
	for i, old := range slices.Backward(kept) {
		if info, err := old.Info(); err == nil {
			bytes += info.Size()
		}
		path := filepath.Join(folder, old.Name())
		if path != file.Name() && (len(kept)-i > store.MaxKeptJournals || bytes > store.MaxKeptJournalBytes) {
			err = errors.Join(err, removeIfThere(path))
		}
	}
	return file.Name(), err
}
