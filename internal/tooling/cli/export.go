package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/tooling/command"
)

type exportCommand struct {
	DataFlag
	PostgresFlag
}

func (*exportCommand) Help() string {
	return "The output holds the key that signs players' tokens, " +
		"so a file that it goes to is made readable by its owner alone."
}

func (c *exportCommand) Run(ctx context.Context, p *Program) error {
	if err := makePrivate(p.Stdout); err != nil {
		return err
	}
	saves, _, err := c.openToRead(ctx, c.Data)
	if err != nil {
		return err
	}
	status := p.Stderr
	if command.IsTerminal(p.Stdout) { // A progress bar would be drawn over the output.
		status = io.Discard
	}
	progress := startProgress(status, "exporting")
	defer progress.stop()
	err = export.Export(ctx, p.rules, saves, p.Stdout, progress.set)
	return errors.Join(explainInterrupt(err, "the export is not complete"), saves.Close())
}

// makePrivate makes the output readable only by its owner, if the shell has redirected it to a
// file. Windows has no such permissions.
func makePrivate(out io.Writer) error {
	const others = 0o077
	file, ok := out.(*os.File)
	if !ok || runtime.GOOS == "windows" {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Mode()&others == 0 {
		return nil
	}
	if err := file.Chmod(info.Mode() &^ others); err != nil {
		return fmt.Errorf("an export holds the signing key, and others could read this file: %w; "+
			"delete it, run `umask 077`, and export again", err)
	}
	return nil
}
