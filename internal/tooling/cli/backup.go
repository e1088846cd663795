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

const howToRestore = "To restore it, stop the server, move the data folder aside, " +
	"and copy the backup into a new one as " + sqlite.FileName + "."

type backupCommand struct {
	File string `arg:"" help:"File to write. It must not exist yet."`
	DataFlag
	PostgresFlag
}

func (*backupCommand) Help() string {
	return howToRestore + " A backup of PostgreSQL is the same sort of file, " +
		"and goes back by export and import."
}

func (c *backupCommand) Validate() error {
	if c.File == "-" {
		return errors.New("a backup needs a file's name; export writes to standard output")
	}
	return c.DataFlag.Validate()
}

func (c *backupCommand) Run(ctx context.Context, p *Program) error {
	saves, name, err := c.openToRead(ctx, c.Data)
	if err != nil {
		return err
	}
	progress := startProgress(p.Stderr, "still copying")
	if file, ok := saves.(*sqlite.Store); ok {
		err = file.Backup(ctx, c.File)
	} else {
		err = copyToFile(ctx, saves, c.File)
	}
	progress.stop()
	if err := errors.Join(explainInterrupt(err, "no backup was made"), saves.Close()); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(p.Stderr, "Backed up %s to %s.\n%s\n", name, c.File, howToRestore)
	return nil
}

// copyToFile backs up any store into an SQLite file, by way of a temporary folder beside that file.
func copyToFile(ctx context.Context, from store.Store, file string) error {
	if !missing(file) {
		return fmt.Errorf("backup to %s: %w; choose another name", file, fs.ErrExist)
	}
	draft, err := os.MkdirTemp(filepath.Dir(file), filepath.Base(file)+".*.partial")
	if err != nil {
		return fmt.Errorf("backup to %s: %w", file, err)
	}
	defer os.RemoveAll(draft)
	return withStore(draft, func(to *sqlite.Store) error {
		if err := to.Replace(ctx, false, func(put store.Visitor) error {
			return from.Scan(ctx, put)
		}); err != nil {
			return err
		}
		return to.Backup(ctx, file)
	})
}
