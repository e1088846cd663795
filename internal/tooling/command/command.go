// Package command gives the orrery tool and every game's program the same help, version flag and
// exit statuses.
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
	exitFailure = 1 // The command was understood, but did not succeed.
	exitUsage   = 2 // The command line was not understood.
)

// Line is a program's command line.
type Line struct {
	Name, Description string
	// Grammar is a kong grammar. A command's Run method may take a context, and whatever Options
	// bind. The example tag on a command's field holds the arguments of an example for the help.
	Grammar any
	Options []kong.Option
	// Defaults has, by flag name, the defaults that are known only at run time. Each replaces the
	// word DEFAULT in its flag's help. Kong's own variables are not used, because they would expand
	// a $ in a value.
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
	answered := false // Kong has answered --help or --version.
	info, _ := debug.ReadBuildInfo()
	parser := kong.Must(l.Grammar, slices.Concat(l.Options, []kong.Option{
		kong.Name(l.Name),
		kong.Description(l.Description),
		kong.Writers(l.Stdout, l.Stderr),
		kong.Embed(&commonFlags{}),
		kong.Vars{"version": version(l.Name, info)},
		kong.PostBuild(finishHelp),
		kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
	})...)
	l.setDefaults(parser)
	command, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		return l.fail(exitUsage,
			fmt.Errorf("%w\nrun \"%s --help\" to see how it is used", err, l.typedCommand(err)))
	case l.Prepare != nil:
		err = l.Prepare()
	}
	if err == nil {
		err = command.Run()
	}
	if err != nil {
		return l.fail(exitFailure, err)
	}
	return 0
}

func (l Line) setDefaults(parser *kong.Kong) {
	for _, command := range parser.Model.Leaves(true) {
		for _, flag := range command.Flags {
			if value, ok := l.Defaults[flag.Name]; ok {
				flag.Default = value
				flag.HasDefault = true
				flag.Help = strings.ReplaceAll(flag.Help, "DEFAULT", value)
			}
		}
	}
}

func (l Line) fail(status int, err error) int {
	_, _ = fmt.Fprintf(l.Stderr, "%s: %v\n", l.Name, err)
	return status
}

// typedCommand returns the program's name, followed by as much of a command as was typed before a
// mistake.
func (l Line) typedCommand(mistake error) string {
	words := []string{l.Name}
	if parse, ok := errors.AsType[*kong.ParseError](mistake); ok && parse.Context != nil {
		for _, step := range parse.Context.Path {
			// A default command is in the path without having been typed.
			args, next := parse.Context.Args, len(words)-1
			if step.Command != nil && next < len(args) && args[next] == step.Command.Name {
				words = append(words, step.Command.Name)
			}
		}
	}
	return strings.Join(words, " ")
}

// finishHelp puts each command's example in its help, and all of them in the program's.
func finishHelp(k *kong.Kong) error {
	// Only kong.DefaultEnvars knows that "-" means no environment variable, and the tool does not
	// use it.
	for _, flag := range k.Model.Flags {
		if slices.Contains(flag.Envs, "-") {
			flag.Envs = nil
			flag.Tag.Envs = nil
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
