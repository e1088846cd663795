// Package cli is the command line that every game gets.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Server is what serve runs.
type Server interface {
	http.Handler
	Shutdown(ctx context.Context) error
}

// DataFlag is the flag of every command that uses the saves.
type DataFlag struct {
	Data string `help:"Folder in which everything is saved. The default is ${default}." default:"${data}" placeholder:"DIR"`
}

// ServeFlags are the flags of serve that a Server is made with.
type ServeFlags struct {
	DataFlag
	Origin []string `help:"Another origin whose pages may connect, such as http://localhost:5173. May be repeated." placeholder:"URL"`
	Record string   `help:"Folder in which to record every world, for replay." placeholder:"DIR"`
}

// Program is a game with its surroundings.
type Program struct {
	Game           sim.Game
	Data           string // the default folder
	Bot            client.Bot
	NewServer      func(ServeFlags, *slog.Logger) (Server, error)
	Log            *slog.Logger // if nil, text on Stderr
	Stdin          io.Reader    // if nil, the process's
	Stdout, Stderr io.Writer

	rules *world.Rules
}

type commands struct {
	Serve serveCommand `cmd:"" default:"withargs" help:"Serve the game. This is the default."`
	Load  loadCommand  `cmd:"" help:"Play on a running server with many bots, and report how they were served."`
	Gen   genCommand   `cmd:"" help:"Write the game's types as TypeScript."`

	Backup backupCommand `cmd:"" help:"Copy the saves to one file. The server may be running."`
	Export exportCommand `cmd:"" help:"Print the saves as JSON lines. The server may be running."`
	Import importCommand `cmd:"" help:"Fill a data folder from an export."`
	Replay replayCommand `cmd:"" help:"Run a recording again, and check that every tick comes out the same."`
}

// Run runs a command until it is done or ctx ends, and returns the exit status.
func Run(ctx context.Context, p Program, args []string) int {
	fail := func(status int, err error) int {
		_, _ = fmt.Fprintf(p.Stderr, "%s: %v\n", p.Game.Name, err)
		return status
	}
	if p.Stdin == nil {
		p.Stdin = os.Stdin
	}
	var err error
	if p.rules, err = game.Compile(p.Game); err != nil {
		return fail(exitFailed, fmt.Errorf("the game is not declared right:\n%w", err))
	}
	helped := false
	parser := kong.Must(&commands{},
		kong.Name(p.Game.Name), kong.Description("A game on the Orrery engine."), kong.DefaultEnvars("ORRERY"), kong.Vars{"data": p.Data},
		kong.Writers(p.Stdout, p.Stderr), kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(&p))
	command, err := parser.Parse(args)
	switch {
	case helped:
		return 0
	case err != nil:
		return fail(exitUsage, errors.Join(err, errors.New("run with --help to see the commands and their flags")))
	}
	if err := command.Run(); err != nil {
		return fail(exitFailed, err)
	}
	return 0
}
