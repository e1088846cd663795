package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/tooling/command"
)

type importCommand struct {
	File string `arg:"" optional:"" default:"-" help:"What export printed. The default, -, is standard input."`
	DataFlag
	PostgresFlag
	Overwrite bool   `help:"Replace the data that the folder or database already has." env:"-"`
	Memory    uint32 `help:"Most MiB of memory for the largest world and the list of worlds. A file that needs more is refused." default:"2048" placeholder:"2048" env:"-"`
}

func (*importCommand) Help() string {
	return "Stop the server first. An import that fails changes nothing."
}

func (c *importCommand) Validate() error {
	if c.Memory == 0 {
		return errors.New("--memory is 0; give it a number of MiB")
	}
	return c.DataFlag.Validate()
}

func (c *importCommand) Run(ctx context.Context, p *Program) error {
	from, err := c.open(ctx, p)
	if err != nil {
		return err
	}
	defer from.Close()

	var got export.Summary
	options := export.Options{Overwrite: c.Overwrite, Memory: int64(c.Memory) << 20}
	if c.Postgres == "" {
		options.TempDir = c.Data // The system's folder may be small, or held in memory.
	}
	progress := startProgress(p.Stderr, "importing")
	options.Progress = progress.set
	name, err := c.change(ctx, c.Data, func(saves store.Store) (err error) {
		got, err = export.Import(ctx, p.rules, from, saves, options)
		return err
	})
	progress.stop()
	switch {
	case errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("%s already has data; add --overwrite to replace it, "+
			"or choose another with --data or --postgres", name)
	case errors.Is(err, export.ErrTooLarge):
		return fmt.Errorf("%w; raise --memory", err)
	case err != nil:
		return explainInterrupt(err, "nothing was imported")
	}
	_, _ = fmt.Fprintf(p.Stderr, "Imported into %s: worlds %d, characters %d, entities %d, posts %d.\n",
		name, got.Worlds, got.Characters, got.Entities, got.Posts)
	return nil
}

// open returns the input, as a reader that stops waiting when ctx ends.
func (c *importCommand) open(ctx context.Context, p *Program) (io.ReadCloser, error) {
	source := io.NopCloser(p.Stdin)
	if c.File != "-" {
		var err error
		source, err = os.Open(c.File)
		if err != nil {
			return nil, err
		}
	} else if command.IsTerminal(p.Stdin) {
		return nil, errors.New("name the file to import, or pipe an export in")
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer source.Close()
		_, err := io.Copy(w, source)
		w.CloseWithError(err)
	}()
	return r, nil
}
