// Command orrery is the tool for starting and developing a game.
package main

import (
	"context"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/internal/tooling/command"
)

// commands has a field for each command. Each command's type has a file of its own and a Run
// method, which may take a context.Context and a *terminal.
type commands struct {
	New newCommand `cmd:"" help:"Write a small working game, with a test, a bot and a Dockerfile." example:"new my-game"`
	Dev devCommand `cmd:"" help:"Run a game, and rebuild and restart it at each change." example:"dev --addr :7777 -- --origin http://localhost:5173"`
	Map mapCommand `cmd:"" help:"Sum up a map from Tiled, list what is on it, or test a pixel against its walls."`
}

// terminal is where a command writes.
type terminal struct{ out, err io.Writer }

func main() {
	os.Exit(run(command.UntilSignal(), &terminal{os.Stdout, os.Stderr}, os.Args[1:]))
}

func run(ctx context.Context, t *terminal, args []string) int {
	return command.Line{
		Name:        "orrery",
		Description: "Start and develop a game on the Orrery engine.",
		Grammar:     &commands{},
		Options:     []kong.Option{kong.Bind(t)},
		Stdout:      t.out,
		Stderr:      t.err,
	}.Run(ctx, args)
}
