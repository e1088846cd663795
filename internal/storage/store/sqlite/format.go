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

// The migrations write these two numbers into the file's header.
const (
	applicationID = 0x4F727279
	formatVersion = 3 // This is the number of the last migration.
)

// oldestReadable is the oldest format that can be read without an upgrade.
const oldestReadable = 2

// firstWithPieces is the first format in which a character may have pieces.
const firstWithPieces = 3

//go:embed migrations/*.sql
var migrations embed.FS

// createOrMigrate makes sure that the file is a store of the current format. It copies an older one
// first. It refuses any other file, and does not change it. The caller holds the folder's lock.
func (s *Store) createOrMigrate() error {
	path := s.path
	s.tidyCopies()
	if err := checkNoForeignLog(path); err != nil {
		return err
	}
	err := inspect(path, formatVersion)
	switch {
	case errors.Is(err, errNoStore):
		s.isNew = true
		return create(path)
	case errors.Is(err, store.ErrOlder):
		if err := s.copyBeforeUpgrade(context.Background()); err != nil {
			return err
		}
		return migrate(path, writeSettings)
	}
	return err
}

// create builds a store under another name, so that a crash cannot leave half of one.
func create(path string) error {
	draft := path + ".new"
	defer os.Remove(draft)
	// SQLite gives its other files the same permissions as this one.
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	if err := migrate(draft, draftSettings); err != nil {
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
		goose.WithTableName("migrations"),
		goose.WithDisableGlobalRegistry(true),
		goose.WithLogger(goose.NopLogger()))
	if err != nil {
		return err
	}
	_, err = provider.Up(context.Background())
	return err
}

func connectWriter(path string) (*conn, error) {
	c, err := connect(path, writeSettings)
	if err != nil {
		return nil, err
	}
	if err := enableWAL(c); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// enableWAL switches a new file or a restored backup to a write-ahead log. That changes only the
// header. It goes by way of the mode MEMORY so that no rollback journal is written, because one
// left by a crash would keep read-only connections out.
func enableWAL(c *conn) error {
	var mode string
	for _, step := range []string{"journal_mode", "journal_mode = MEMORY", "journal_mode = WAL"} {
		if err := c.pragma(step, &mode); err != nil || mode == "wal" {
			return err
		}
	}
	return errors.New("this file system cannot hold a write-ahead log; use a folder on a local disk")
}
