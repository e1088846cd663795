package journalfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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
	folder := f.keptFolder()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	date := time.Now().UTC().Format("20060102T150405.000Z")
	file, err := os.CreateTemp(folder, date+"-"+name.Kind+"-*.orrec")
	if err != nil {
		return "", err
	}
	_, err = file.Write(recording)
	err = errors.Join(err, file.Close())
	kept, listErr := os.ReadDir(folder) // The names sort by date.
	for _, old := range kept[:max(0, len(kept)-store.MaxKeptJournals)] {
		err = errors.Join(err, removeIfThere(filepath.Join(folder, old.Name())))
	}
	return file.Name(), errors.Join(err, listErr)
}
