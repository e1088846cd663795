package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/orrery/orrery/internal/storage/store"
)

// formatVersion is the number of the last migration.
const formatVersion = 4

// oldestReadable is the oldest format that can be read without an upgrade.
const oldestReadable = 2

// firstWithPieces is the first format in which a character may have pieces.
const firstWithPieces = 4

// These are the keys of advisory locks. They start with the bytes "Orry".
const (
	// serversLock is held exclusively by a lone server, and is shared by the nodes of a cluster.
	serversLock = 0x4F727279_00000001 + iota
	// schemaLock is held while the schema is created.
	schemaLock
	// migrationLock is held while the migrations run.
	migrationLock
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNoStore means that a database to be read has never been written.
var ErrNoStore = errors.New("there is no store in this database; start a server on it, or import into it")

// checkFormat returns nil if the database holds a store whose format is between oldest and the
// newest that this build knows.
func (s *Store) checkFormat(ctx context.Context, oldest int64) error {
	var version int64
	err := s.readers.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM migrations`).Scan(&version)
	switch {
	case isRefusedWith(err, codeUndefinedTable), err == nil && version == 0:
		return ErrNoStore
	case err != nil:
		return err
	case version > formatVersion:
		return fmt.Errorf("the store is in format %d, and this build knows only up to %d; use a newer build",
			version, formatVersion)
	case version < oldest:
		return store.ErrOlder
	}
	return nil
}

// migrate creates the tables, or brings them up to the current format. Any number of processes may
// call it at once.
func (s *Store) migrate(ctx context.Context) (err error) {
	err = s.checkFormat(ctx, formatVersion)
	needsMigration := errors.Is(err, ErrNoStore) || errors.Is(err, store.ErrOlder)
	if !needsMigration {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*s.config.ConnConfig)
	defer func() { err = errors.Join(err, db.Close()) }()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithSessionLocker(locker),
		goose.WithTableName("migrations"),
		goose.WithDisableGlobalRegistry(true),
		goose.WithLogger(goose.NopLogger()))
	if err != nil {
		return err
	}
	if err := s.prepareSchema(ctx, provider); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// prepareSchema creates the schema and goose's own table under a lock. Goose would create its table
// before it takes its lock, so two processes could race.
func (s *Store) prepareSchema(ctx context.Context, provider *goose.Provider) error {
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer closeConn(conn)
	var exists bool
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_lock($1)`, schemaLock)
	batch.Queue(`SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'orrery')`).
		QueryRow(into(&exists))
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	// CREATE SCHEMA IF NOT EXISTS would need the right to create a schema, even where an
	// administrator has already created this one.
	if !exists {
		if _, err := conn.Exec(ctx, `CREATE SCHEMA orrery`); err != nil {
			return err
		}
	}
	_, err = provider.HasPending(ctx)
	return err
}
