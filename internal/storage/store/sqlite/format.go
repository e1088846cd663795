package sqlite

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"

	"github.com/orrery/orrery/internal/storage/store"
)

// The migrations write both into the file's header.
const (
	applicationID = 0x4F727279
	formatVersion = 3 // the number of the last migration
)

// oldestReadable is the first format that can be read as it is. Later migrations added only what writers use.
const oldestReadable = 2

//go:embed migrations/*.sql
var migrations embed.FS

// makeReady leaves a store of the current format at path, or leaves what is there alone. The folder is locked.
func makeReady(path string) error {
	if err := checkLogBelongs(path); err != nil {
		return err
	}
	err := inspect(path, formatVersion)
	switch {
	case errors.Is(err, errNoStore):
		return create(path)
	case errors.Is(err, store.ErrOlder):
		return migrate(path, writing)
	}
	return err
}

// create builds a store under another name, so that a crash cannot leave half of one.
func create(path string) error {
	draft := path + ".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, nil, 0o600); err != nil { // SQLite gives its other files the same permissions
		return err
	}
	if err := migrate(draft, drafting); err != nil {
		return err
	}
	if err := syncFile(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func migrate(path, settings string) (err error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	db, err := openDB(path, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files,
		goose.WithTableName("migrations"), goose.WithDisableGlobalRegistry(true), goose.WithLogger(goose.NopLogger()))
	if err != nil {
		return err
	}
	_, err = provider.Up(context.Background())
	return err
}

func connectWriter(path string) (*conn, error) {
	c, err := connect(path, writing)
	if err != nil {
		return nil, err
	}
	if err := useLog(c); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// useLog puts a new file or a restored backup in WAL mode. That changes only the header, and does so without a rollback
// journal, since one left by a crash would keep a read-only connection out.
func useLog(c *conn) error {
	var mode string
	for _, step := range []string{"journal_mode", "journal_mode = MEMORY", "journal_mode = WAL"} {
		if err := c.pragma(step, &mode); err != nil || mode == "wal" {
			return err
		}
	}
	return errors.New("this file system cannot hold a write-ahead log; use a folder on a local disk")
}
