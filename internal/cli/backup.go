package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/store/sqlite"
)

// storeFile is the store's name in a data folder.
const storeFile = "orrery.db"

const howToRestore = "To restore it, stop the server, move the data folder aside, and copy the backup into a new one as " + storeFile + "."

type backupCommand struct {
	File string `arg:"" help:"File to write. It must not exist yet."`
	DataFlag
}

func (*backupCommand) Help() string { return howToRestore }

func (c *backupCommand) Validate() error {
	if c.File == "-" {
		return errors.New("a backup needs a file's name; export writes to standard output")
	}
	return c.DataFlag.Validate()
}

func (c *backupCommand) Run(ctx context.Context, p *Program) error {
	saves, err := sqlite.OpenReadOnly(c.Data)
	if err != nil {
		return err
	}
	progress := startProgress(p.Stderr, "still copying")
	err = saves.Backup(ctx, c.File)
	progress.stop()
	if err := errors.Join(interrupted(err, "no backup was made"), saves.Close()); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(p.Stderr, "Backed up %s to %s.\n%s\n", c.Data, c.File, howToRestore)
	return nil
}
