package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/tooling/command"
	"github.com/orrery/orrery/internal/tooling/dev"
)

type devCommand struct {
	Folder string   `arg:"" optional:"" default:"." help:"Folder of the game's main package, in which it is run."`
	Flags  []string `arg:"" optional:"" help:"After --, flags for the game's serve command."`
	Addr   string   `help:"Address to listen on. Use :7777 to be reached from other machines." default:"127.0.0.1:7777" env:"ORRERY_ADDR"`
	Watch  []string `help:"Another file or folder whose changes restart the game, besides its code and what it embeds. May be repeated." placeholder:"PATH" type:"path" sep:"none"`
}

func (*devCommand) Help() string {
	return "Worlds keep their state. Browsers reload if the page or the types have changed, " +
		"and otherwise reconnect. A build that does not compile or start is reported here and " +
		"on the page, and the one before it goes on."
}

func (c *devCommand) Validate() error {
	if strings.HasPrefix(c.Folder, "-") { // No folder was given before the --, so this is a flag.
		c.Flags = append([]string{c.Folder}, c.Flags...)
		c.Folder = "."
	}
	if c.Addr == "" {
		return errors.New("--addr is empty; it takes a host and a port, as in 127.0.0.1:7777")
	}
	for _, flag := range c.Flags {
		name, _, _ := strings.Cut(flag, "=")
		switch name {
		case "--addr":
			return errors.New("put --addr before the --, since it is dev that listens there")
		case "--tls-cert", "--tls-key", "--domain", "--acme-directory", "--acme-email":
			return fmt.Errorf("dev serves plain HTTP, so leave out %s", name)
		}
	}
	return nil
}

func (c *devCommand) Run(ctx context.Context, t *terminal) error {
	command.SurviveBrokenPipe()
	listener, err := command.Listen(ctx, c.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	return dev.Run(ctx, listener, dev.Config{
		Folder:   c.Folder,
		Flags:    c.Flags,
		Watch:    c.Watch,
		URL:      command.URL("http", listener),
		Stdout:   t.out,
		Stderr:   t.err,
		Terminal: command.IsTerminal(t.err),
	})
}
