package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/linksim"
	"github.com/orrery/orrery/internal/tooling/command"
	"github.com/orrery/orrery/internal/tooling/load"
)

const maxBots = 50_000

type loadCommand struct {
	URL       string            `help:"Address of the game's page." default:"http://127.0.0.1:7777" env:"-"`
	Players   int               `help:"Number of bots." default:"40" env:"-"`
	For       time.Duration     `help:"Time to play once the bots are in." default:"20s" env:"-"`
	Param     map[string]string `help:"A parameter for Route and OnAdmit. May be repeated." placeholder:"KEY=VALUE" env:"-"`
	Decode    int               `help:"Number of bots that read their updates. The rest only count them, which suits bots that only send inputs. The default is all." placeholder:"N"`
	Transport string            `help:"How the bots connect: websocket, webtransport, or auto to let the server choose as it does for a browser." enum:"websocket,webtransport,auto" default:"websocket" env:"-"`
	Link      *linksim.Network  `help:"Simulate a network, as serve does: 150ms,5%, or with jitter 150ms,20ms,5%." placeholder:"150ms,5%" env:"-"`
	JSON      bool              `help:"Print the report as one line of JSON." env:"-"`
}

func (c *loadCommand) Validate() error {
	if c.Players < 1 || c.Players > maxBots {
		return fmt.Errorf("--players must be from 1 to %d", maxBots)
	}
	if page, err := url.Parse(c.URL); err != nil || page.Host == "" {
		return fmt.Errorf("--url takes the address of the game's page, as in http://127.0.0.1:7777, not %q",
			c.URL)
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
	show, done := c.progress(p.Stderr)
	report, firstError := load.Run(ctx, load.Config{
		Game:    p.Game,
		Bot:     p.Bot,
		URL:     c.URL,
		Players: c.Players,
		Decode:  c.Decode,
		For:     c.For,
		Options: simulate(c.Link, client.Options{
			Params:    c.Param,
			Transport: c.transport(),
		}),
		Progress: show,
	})
	done()
	if firstError != nil {
		firstError = fmt.Errorf("%d of %d bots failed; the first: %w", report.Errors, c.Players, firstError)
	}
	opErr, isOpErr := errors.AsType[*net.OpError](firstError)
	if isOpErr && opErr.Op == "dial" && report.Players == 0 {
		firstError = fmt.Errorf("%w\nstart the server first, or say where it is with --url", firstError)
	}
	if c.JSON {
		return errors.Join(json.NewEncoder(p.Stdout).Encode(report), firstError)
	}
	return errors.Join(report.Print(p.Stdout), firstError)
}

// transport returns the transport to force, which is none for "auto".
func (c *loadCommand) transport() client.Transport {
	if c.Transport == "auto" {
		return ""
	}
	return client.Transport(c.Transport)
}

// progress returns a function that shows each second's status line, and one that clears the
// display. On a terminal the line is shown beside a progress bar.
func (c *loadCommand) progress(out io.Writer) (show func(line string), done func()) {
	if !command.IsTerminal(out) {
		return func(line string) { _, _ = fmt.Fprintln(out, line) }, func() {}
	}
	bar := progressbar.NewOptions64(int64(c.For),
		progressbar.OptionSetWriter(out),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionSetWidth(30),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetDescription(fmt.Sprintf("connecting %d bots", c.Players)),
		progressbar.OptionSetRenderBlankState(true),
	)
	var began time.Time
	show = func(line string) {
		if began.IsZero() {
			began = time.Now()
		}
		bar.Describe(line)
		_ = bar.Set64(int64(min(time.Since(began), c.For-1)))
	}
	return show, func() { _ = bar.Clear() }
}
