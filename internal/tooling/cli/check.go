package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/assets/bundle"
	"github.com/orrery/orrery/internal/assets/codegen"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/postgres"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

// errNothingSaved means that the data folder or the database exists, but is empty.
var errNothingSaved = errors.New("nothing is saved")

// check looks for reasons why this build would not start, without disturbing a server that is
// running.
func (c *serveCommand) check(ctx context.Context, p *Program) error {
	_, pageErr := bundle.New(p.Web, codegen.Generate(p.rules.Name, &p.rules.Manifest))
	_, certificateErr := c.tlsConfig(slog.Default())
	savesErr := c.checkSaves(ctx, p)
	verdict := ", and what is saved fits them."
	switch {
	case errors.Is(savesErr, errNothingSaved):
		verdict = ". Nothing is saved there yet."
		savesErr = nil
	case errors.Is(savesErr, store.ErrOlder):
		verdict = ". What is saved was not checked: it is in an older format, " +
			"which this build upgrades when it starts. Take a backup with the old build first."
		savesErr = nil
	}
	if err := errors.Join(pageErr, certificateErr, savesErr); err != nil {
		return err
	}
	_, err := fmt.Fprintln(p.Stdout, "The declarations and the page are in order"+verdict)
	return err
}

func (c *serveCommand) checkSaves(ctx context.Context, p *Program) error {
	if c.Postgres == "" && missing(filepath.Join(c.Data, sqlite.FileName)) {
		files, err := os.ReadDir(c.Data)
		empty := err == nil && len(files) == 0
		underDev := c.DevURL != "" // A developer may delete the saves at any time.
		if empty || underDev {
			return errNothingSaved
		}
		return fmt.Errorf("there are no saves in %s; name the server's data folder with --data, "+
			"or an empty folder to check only the build", c.Data)
	}
	saves, _, err := c.openToRead(ctx, c.Data)
	if errors.Is(err, postgres.ErrNoStore) {
		return errNothingSaved
	}
	if err != nil {
		return err
	}
	return errors.Join(repository.Check(ctx, p.rules, saves), saves.Close())
}
