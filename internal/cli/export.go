package cli

import (
	"context"
	"errors"
	"io"

	"github.com/orrery/orrery/internal/dump"
)

type exportCommand struct {
	DataFlag
	PostgresFlag
}

func (*exportCommand) Help() string {
	return "The output holds the key that signs players' tokens, so keep it as private as the data folder."
}

func (c *exportCommand) Run(ctx context.Context, p *Program) error {
	saves, _, err := c.openToRead(ctx, c.Data)
	if err != nil {
		return err
	}
	status := p.Stderr
	if isTerminal(p.Stdout) { // a bar would be drawn over the lines
		status = io.Discard
	}
	progress := startProgress(status, "exporting")
	defer progress.stop()
	err = dump.Export(ctx, p.rules, saves, p.Stdout, progress.set)
	return errors.Join(interrupted(err, "the export is not complete"), saves.Close())
}
