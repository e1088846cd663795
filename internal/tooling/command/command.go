// Package command gives the orrery tool and every game's program the same manners: help, version and exit statuses.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Exit statuses.
const (
	failed  = 1 // the command was understood, and did not succeed
	misused = 2 // the command line was not understood
)

// Line is a program's command line.
type Line struct {
	Name, Description string
	// Grammar is a kong grammar. Each command's Run may take a context, and whatever Options bind. Its field's
	// example tag holds the arguments of an example, for the help.
	Grammar any
	Options []kong.Option
	// Defaults are those of flags, by name, that are known only when the program runs. Each takes the place of DEFAULT
	// in its flag's help. Kong's own variables would expand a $ in them.
	Defaults map[string]string
	// Prepare, if set, is called once the command line is understood, and before the command runs.
	Prepare        func() error
	Stdout, Stderr io.Writer
}

type commonFlags struct {
	Version kong.VersionFlag `help:"Show the version." env:"-"`
}

// Run runs the command that args name until it is done or ctx ends, and returns the exit status.
func (l Line) Run(ctx context.Context, args []string) int {
	answered := false // by --help or --version
	info, _ := debug.ReadBuildInfo()
	parser := kong.Must(l.Grammar, slices.Concat(l.Options, []kong.Option{
		kong.Name(l.Name), kong.Description(l.Description), kong.Writers(l.Stdout, l.Stderr),
		kong.Embed(&commonFlags{}), kong.Vars{"version": version(l.Name, info)}, kong.PostBuild(finishHelp),
		kong.Exit(func(int) { answered = true }), kong.BindTo(ctx, (*context.Context)(nil)),
	})...)
	l.setDefaults(parser)
	command, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		return l.fail(misused, fmt.Errorf("%w\nrun \"%s --help\" to see how it is used", err, l.meant(err)))
	case l.Prepare != nil:
		err = l.Prepare()
	}
	if err == nil {
		err = command.Run()
	}
	if err != nil {
		return l.fail(failed, err)
	}
	return 0
}

func (l Line) setDefaults(parser *kong.Kong) {
	for _, command := range parser.Model.Leaves(true) {
		for _, flag := range command.Flags {
			if value, ok := l.Defaults[flag.Name]; ok {
				flag.Default, flag.HasDefault, flag.Help = value, true, strings.ReplaceAll(flag.Help, "DEFAULT", value)
			}
		}
	}
}

func (l Line) fail(status int, err error) int {
	_, _ = fmt.Fprintf(l.Stderr, "%s: %v\n", l.Name, err)
	return status
}

// meant returns the program's name, with as much of a command as was typed before a mistake.
func (l Line) meant(mistake error) string {
	words := []string{l.Name}
	if parse, ok := errors.AsType[*kong.ParseError](mistake); ok && parse.Context != nil {
		for _, step := range parse.Context.Path {
			// A default command is in the path without having been typed.
			if args := parse.Context.Args; step.Command != nil && len(args) >= len(words) && args[len(words)-1] == step.Command.Name {
				words = append(words, step.Command.Name)
			}
		}
	}
	return strings.Join(words, " ")
}

// finishHelp puts each command's example in its help, and all of them in the program's.
func finishHelp(k *kong.Kong) error {
	for _, flag := range k.Model.Flags { // only kong.DefaultEnvars knows that "-" means no variable
		if slices.Contains(flag.Envs, "-") {
			flag.Envs, flag.Tag.Envs = nil, nil
		}
	}
	var all strings.Builder
	for _, command := range k.Model.Leaves(true) {
		if example := command.Tag.Get("example"); example != "" {
			line := fmt.Sprintf("\t%s %s\n", k.Model.Name, example)
			command.Detail += "\n\nExample:\n\n" + line
			all.WriteString(line)
		}
	}
	k.Model.Detail += "\n\nExamples:\n\n" + all.String()
	return nil
}
