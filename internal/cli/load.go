package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/load"
)

const maxBots = 50_000

type loadCommand struct {
	URL       string            `help:"Address of the game's page." default:"http://127.0.0.1:7777"`
	Players   int               `help:"Number of bots." default:"40"`
	For       time.Duration     `help:"Time to play once the bots are in." default:"20s"`
	Param     map[string]string `help:"A parameter for Route and OnAdmit. May be repeated." placeholder:"KEY=VALUE"`
	Decode    int               `help:"Number of bots that read their updates. The rest only count them, which suits bots that only send inputs. The default is all." placeholder:"N"`
	Transport string            `help:"How the bots connect: websocket or webtransport. They never fall back." enum:"websocket,webtransport" default:"websocket"`
	LinkFlag
	JSON bool `help:"Print the report as one line of JSON."`
}

func (c *loadCommand) Validate() error {
	if c.Players < 1 || c.Players > maxBots {
		return fmt.Errorf("--players must be from 1 to %d", maxBots)
	}
	if c.Decode < 0 {
		return errors.New("--decode cannot be negative")
	}
	if c.For <= 0 {
		return errors.New("--for must be a positive time, such as 20s")
	}
	return nil
}

func (c *loadCommand) Run(ctx context.Context, p *Program) error {
	report, firstError := load.Run(ctx, load.Config{
		Game: p.Game, Bot: p.Bot, URL: c.URL, Players: c.Players, Decode: c.Decode, For: c.For,
		Options:  c.simulate(client.Options{Params: c.Param, Transport: client.Transport(c.Transport)}),
		Progress: func(line string) { _, _ = fmt.Fprintln(p.Stderr, line) },
	})
	if firstError != nil {
		firstError = fmt.Errorf("%d of %d bots failed; the first: %w", report.Errors, c.Players, firstError)
	}
	if c.JSON {
		return errors.Join(json.NewEncoder(p.Stdout).Encode(report), firstError)
	}
	return errors.Join(report.Print(p.Stdout), firstError)
}
