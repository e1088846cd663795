package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

// Validate refuses an empty folder name, such as a blank ORRERY_DATA, which would mean the working
// directory.
func (f DataFlag) Validate() error {
	if f.Data == "" {
		return errors.New("--data is empty; it takes the name of a folder")
	}
	return nil
}

// changeStore runs change on the SQLite store in dir. If there is no store yet, it works on a
// draft, which becomes the store only if change succeeds.
func changeStore(ctx context.Context, dir string, change func(store.Store) error) error {
	file := filepath.Join(dir, sqlite.FileName)
	if !missing(file) || !missing(file+"-wal") {
		return withStore(dir, func(saves *sqlite.Store) error { return change(saves) })
	}
	newFolders := missingFolders(dir)
	defer func() {
		for _, folder := range newFolders {
			_ = os.Remove(folder) // This leaves a folder alone unless it is empty.
		}
	}()
	if err := sqlite.MakeFolder(dir); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(dir, "import.*.partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	return withStore(draft, func(saves *sqlite.Store) error {
		if err := change(saves); err != nil {
			return err
		}
		err := saves.Backup(ctx, file)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("another program made a store in %s meanwhile, so nothing was imported", dir)
		}
		return err
	})
}

// missingFolders returns dir and those of its parents that do not exist, the deepest first.
func missingFolders(dir string) (folders []string) {
	dir = filepath.Clean(dir)
	for missing(dir) && dir != filepath.Dir(dir) {
		folders = append(folders, dir)
		dir = filepath.Dir(dir)
	}
	return folders
}

// withStore opens the SQLite store in dir, calls use, and closes the store.
func withStore(dir string, use func(*sqlite.Store) error) error {
	saves, err := sqlite.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(saves), saves.Close())
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// explainInterrupt replaces the error of a Ctrl-C with one that says what the outcome was.
func explainInterrupt(err error, outcome string) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; " + outcome)
	}
	return err
}
