package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/postgres"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

// PostgresFlag names a database. If it is set, it takes the place of DataFlag.
type PostgresFlag struct {
	Postgres string `help:"PostgreSQL database to use in place of the data folder, as postgres://USER:PASSWORD@HOST/DATABASE." placeholder:"URL"`
}

// AfterApply lets a --data on the command line override a database that was named only by an
// environment variable or by the program.
func (f *PostgresFlag) AfterApply(line *kong.Context) error {
	if !typed(line, "data") {
		return nil
	}
	if typed(line, "postgres") && f.Postgres != "" {
		return errors.New("--data and --postgres name two stores; give one")
	}
	f.Postgres = ""
	return nil
}

// typed reports whether a flag was given on the command line itself.
func typed(line *kong.Context, name string) bool {
	return slices.ContainsFunc(line.Path, func(step *kong.Path) bool {
		return step.Flag != nil && step.Flag.Name == name
	})
}

// openToRead opens the database if there is one, and otherwise the store in dir. It also returns
// the store's name, for messages.
func (f PostgresFlag) openToRead(ctx context.Context, dir string) (saves store.Store, name string, err error) {
	if f.Postgres == "" {
		saves, err = sqlite.OpenReadOnly(dir)
		return saves, dir, err
	}
	database, err := postgres.Open(ctx, f.Postgres, postgres.ReadOnly)
	if err != nil {
		return nil, "", err
	}
	return database, database.String(), nil
}

// change runs change on the database if there is one, and otherwise on the store in dir. Every
// server is kept out meanwhile.
func (f PostgresFlag) change(
	ctx context.Context, dir string, change func(store.Store) error,
) (name string, err error) {
	if f.Postgres == "" {
		return dir, changeStore(ctx, dir, change)
	}
	database, err := postgres.Open(ctx, f.Postgres, postgres.Alone)
	if err != nil {
		return "", err
	}
	return database.String(), errors.Join(change(database), database.Close())
}
