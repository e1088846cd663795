package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/tooling/scaffold"
)

type newCommand struct {
	Name   string `arg:"" help:"Folder to write, which must be new or empty. The game takes its name."`
	Engine string `help:"Take the engine from a local checkout. The default is the version that this tool came with." placeholder:"PATH"`
	Module string `help:"Path of the game's Go module. The default is example.com/NAME." placeholder:"PATH"`
}

func (c *newCommand) Validate() error {
	if c.Name == "" { // Kong reports a missing argument itself.
		return nil
	}
	_, err := scaffold.NameOf(c.Name)
	return err
}

func (c *newCommand) Run(ctx context.Context, t *terminal) error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	err = scaffold.Game{
		Folder:   c.Name,
		Module:   c.Module,
		Engine:   engine,
		Progress: func(step string) { _, _ = fmt.Fprintf(t.err, "%s...\n", step) },
	}.Write(ctx)
	if err != nil {
		return err
	}
	enter := "\tcd " + c.Name + "\n"
	if filepath.Clean(c.Name) == "." {
		enter = ""
	} else if strings.ContainsAny(c.Name, " '") {
		enter = "\tcd " + strconv.Quote(c.Name) + "\n"
	}
	_, err = fmt.Fprintf(t.out, "\nYour game is ready. To play it:\n\n%s\tgo tool orrery dev\n\n"+
		"Then open http://127.0.0.1:7777 and change game.go. README.md has the rest.\n", enter)
	return err
}

func (c *newCommand) engine() (scaffold.Engine, error) {
	if c.Engine != "" {
		return scaffold.Checkout(c.Engine)
	}
	var tool debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		tool = info.Main
	}
	here, err := os.Getwd()
	return scaffold.Matching(tool, here), err
}
