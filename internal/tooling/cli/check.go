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

// errNothingSaved means that the data folder or the database is there, and empty.
var errNothingSaved = errors.New("nothing is saved")

// check finds what it can of the reasons that this build would not start, and disturbs no server that is running.
func (c *serveCommand) check(ctx context.Context, p *Program) error {
	_, pageErr := bundle.New(p.Web, codegen.Generate(p.rules.Name, &p.rules.Manifest))
	_, certificateErr := c.tlsConfig(slog.Default())
	verdict, savesErr := ", and what is saved fits them.", c.checkSaves(ctx, p)
	if errors.Is(savesErr, errNothingSaved) {
		verdict, savesErr = ". Nothing is saved there yet.", nil
	} else if errors.Is(savesErr, store.ErrOlder) {
		verdict, savesErr = ". What is saved was not checked: it is in an older format, which this build upgrades when it starts. "+
			"Take a backup with the old build first.", nil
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
		if empty := err == nil && len(files) == 0; empty || c.DevURL != "" { // a developer may delete the saves at any time
			return errNothingSaved
		}
		return fmt.Errorf("there are no saves in %s; name the server's data folder with --data, "+
			"or an empty folder to check only the build", c.Data)
	}
	saves, _, err := c.openToRead(ctx, c.Data)
	if errors.Is(err, postgres.ErrNoStore) {
		return errNothingSaved
	} else if err != nil {
		return err
	}
	return errors.Join(repository.Check(ctx, p.rules, saves), saves.Close())
}
