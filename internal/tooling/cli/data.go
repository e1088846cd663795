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

// Validate refuses an empty folder name, such as a blank ORRERY_DATA, which would mean the working directory.
func (f DataFlag) Validate() error {
	if f.Data == "" {
		return errors.New("--data is empty; it takes the name of a folder")
	}
	return nil
}

// changeStore runs change on the store in dir. Where there is none, one appears only if change succeeds.
func changeStore(ctx context.Context, dir string, change func(store.Store) error) error {
	file := filepath.Join(dir, sqlite.FileName)
	if !missing(file) || !missing(file+"-wal") {
		return withStore(dir, func(saves *sqlite.Store) error { return change(saves) })
	}
	var made []string // deepest first
	for folder := filepath.Clean(dir); missing(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
	}
	defer func() {
		for _, folder := range made {
			_ = os.Remove(folder) // which spares one that has anything in it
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

// interrupted puts the error of a Ctrl-C in words, with what came of it.
func interrupted(err error, outcome string) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; " + outcome)
	}
	return err
}
