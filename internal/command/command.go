// Package command gives the orrery tool and every game's program the same manners: help, version and exit statuses.
package command

import (
	"context"
	"fmt"
	"io"

	"github.com/alecthomas/kong"
)

// Exit statuses.
const (
	Failed  = 1 // the command was understood, and did not succeed
	Misused = 2 // the command line was not understood
)

// Line is a program's command line.
type Line struct {
	Name, Description string
	// Grammar is a kong grammar. Each command's Run may take a context, and whatever Options bind.
	// Its Help method gives an example.
	Grammar        any
	Options        []kong.Option
	Stdout, Stderr io.Writer
}

// Run runs the command that args name until it is done or ctx ends, and returns the exit status.
func (l Line) Run(ctx context.Context, args []string) int {
	answered := false // by --help or --version
	parser := kong.Must(l.Grammar, append([]kong.Option{
		kong.Name(l.Name), kong.Description(l.Description), kong.Writers(l.Stdout, l.Stderr),
		kong.Exit(func(int) { answered = true }), kong.BindTo(ctx, (*context.Context)(nil)),
	}, l.Options...)...)
	command, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		return l.fail(Misused, fmt.Errorf("%w\nrun with --help to see the commands and their flags", err))
	}
	if err := command.Run(); err != nil {
		return l.fail(Failed, err)
	}
	return 0
}

func (l Line) fail(status int, err error) int {
	_, _ = fmt.Fprintf(l.Stderr, "%s: %v\n", l.Name, err)
	return status
}
