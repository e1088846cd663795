package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

type downgradeCommand struct {
	DataFlag
	PostgresFlag
	Apply bool `help:"Make the changes. Stop every server first." env:"-"`
}

func (*downgradeCommand) Help() string {
	return "Run this with the build that you want to go back to. Without --apply it changes nothing, " +
		"and a server may be running. With --apply it copies a data folder's saves first. " +
		"Take a backup of PostgreSQL yourself."
}

func (c *downgradeCommand) Run(ctx context.Context, p *Program) error {
	// This also refuses a misspelt folder or database, in which change would make a new store.
	saves, _, err := c.openToRead(ctx, c.Data)
	if err != nil {
		return err
	}
	if !c.Apply {
		needed, err := reportDowngrade(ctx, p, saves)
		if needed && err == nil {
			_, _ = fmt.Fprintln(p.Stderr, "Nothing has been changed. To go back, stop every server and add --apply.")
		}
		return errors.Join(explainInterrupt(err, "nothing was changed"), saves.Close())
	}
	if err := saves.Close(); err != nil {
		return err
	}
	_, err = c.change(ctx, c.Data, func(saves store.Store) error { return applyDowngrade(ctx, p, saves) })
	return explainInterrupt(err, "nothing was changed")
}

// reportDowngrade prints what a downgrade would change, and reports whether one is needed.
func reportDowngrade(ctx context.Context, p *Program, saves store.Store) (needed bool, err error) {
	progress := startProgress(p.Stderr, "still reading")
	report, err := repository.PlanDowngrade(ctx, p.rules, saves)
	progress.stop()
	if err != nil {
		return false, err
	}
	var text string
	switch lines := report.Lines(); {
	case len(lines) > 0:
		text = "Going back to this build changes the saves as follows:\n  " + strings.Join(lines, "\n  ") + "\n"
	case report.Needed:
		text = "Going back to this build converts the saves, and loses nothing.\n"
	default:
		text = "The saves hold no type, field or kind of world that this build lacks.\n"
	}
	if report.Needed && report.Journals > 0 {
		text += fmt.Sprintf("It also drops the journals that running worlds keep, of which there are %d. "+
			"If their server has crashed, they have the commands since its last saves. "+
			"To keep those, start the build that crashed, and stop it cleanly.\n", report.Journals)
	}
	if report.NeedsImport {
		text += "Some worlds were saved with another Large or SectorSize. " +
			"As the last step, export and import the saves with this build.\n"
	}
	_, err = fmt.Fprint(p.Stdout, text)
	return report.Needed, err
}

func applyDowngrade(ctx context.Context, p *Program, saves store.Store) error {
	needed, err := reportDowngrade(ctx, p, saves)
	if err != nil || !needed {
		return err
	}
	rewrite := func() (conversions string, err error) {
		defer startProgress(p.Stderr, "still rewriting").stop()
		return repository.Downgrade(ctx, p.rules, saves)
	}
	if file, ok := saves.(*sqlite.Store); ok {
		err = file.Downgrade(ctx, func(copyPath string) (string, error) {
			_, _ = fmt.Fprintf(p.Stderr, "Copied the saves to %s.\n", copyPath)
			return rewrite()
		})
	} else {
		_, err = rewrite()
	}
	if err == nil {
		_, _ = fmt.Fprintln(p.Stderr, "The saves have been downgraded.")
	}
	return err
}
