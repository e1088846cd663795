// Compare runs Orrery, Colyseus and the floor through the ruler, and reports the results as a table and a plot.
// README.md has the workload's rules and the usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Cases   []string      `arg:"" optional:"" help:"A scene and its numbers of players. x3 runs a number three times, and + goes on in steps of 500 (default: ${cases})."`
	Servers []string      `default:"orrery,deployed,colyseus,colyseus-bun,floor" enum:"orrery,deployed,webtransport,colyseus,colyseus-bun,floor" help:"The servers to run, of ${enum}."`
	For     time.Duration `default:"10s" help:"The measured window of a run, which takes about 13 s more."`
	Runs    int           `default:"1" help:"Runs of every case, at least. Figures are their medians."`
	Tries   int           `default:"3" help:"Runs in which a server may hold a case that it narrowly missed."`
	Results string        `default:"dist/compare/${now}.jsonl" help:"The file to add the runs to. The report covers all that it holds."`
	Plot    string        `placeholder:"FILE" help:"Where to draw the plot (default: beside the results)."`
	Redraw  bool          `help:"Run nothing, and report what --results holds."`
	Crowd   string        `default:"bin/crowd" help:"The build of bench/crowd."`
	Ruler   string        `default:"bench/compare/measure" help:"The ruler."`
}

const usualCases = "hub:40 field:200,500,1000x3,1500,2000+ curves:200,500,1000,1500+ duel:200,500,1000,1500,2000+"

func main() {
	var o options
	line := kong.Parse(&o, kong.Name("compare"), kong.Vars{"cases": usualCases, "now": time.Now().Format("20060102-150405")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var err error
	if !o.Redraw {
		err = o.run(ctx)
	}
	// The runs that were made before a failure are still worth their report.
	if _, missing := os.Stat(o.Results); err == nil || missing == nil {
		err = errors.Join(err, o.report())
	}
	line.FatalIfErrorf(err)
}

func (o options) run(ctx context.Context) error {
	if len(o.Cases) == 0 {
		o.Cases = strings.Fields(usualCases)
	}
	ladders, err := parseLadders(o.Cases)
	if err != nil {
		return err
	}
	p := plan{servers: o.Servers, runs: o.Runs, tries: o.Tries, measure: func(c trial) (run, error) { return o.measure(ctx, c) }}
	for _, l := range ladders {
		if err := p.climb(l); err != nil {
			return err
		}
	}
	return nil
}

// measure has the ruler make one run, and adds the line that it prints to the results.
func (o options) measure(ctx context.Context, c trial) (run, error) {
	ruler := exec.CommandContext(ctx, o.Ruler, o.rulerArguments(c)...)
	ruler.Stderr = os.Stderr
	ruler.Cancel = func() error { return ruler.Process.Signal(syscall.SIGTERM) } // so that it ends its servers
	line, err := ruler.Output()
	if err != nil {
		return run{}, fmt.Errorf("measuring %v: %w", c, err)
	}
	r, err := parseRun(line)
	if err != nil {
		return run{}, fmt.Errorf("measuring %v: %w", c, err)
	}
	fmt.Fprintf(os.Stderr, "%v: CPU %.2f, %.1f updates a second, gaps of %.0f ms, held: %v\n", c, r.CPU, r.Load.UpdatesPerSecond, r.Load.GapP99Ms, r.Holds)
	return r, appendLine(o.Results, line)
}

func (o options) rulerArguments(c trial) []string {
	arguments := []string{
		"--scene", c.scene, "--players", strconv.Itoa(c.players), "--for", fmt.Sprint(o.For.Seconds()),
	}
	if transport, asDeployed := transports[c.server]; asDeployed {
		arguments = append(arguments, "--deployed", "--transport", transport)
	}
	if slices.Contains(orreries, c.server) {
		return append(arguments, o.Crowd)
	}
	return append(arguments, c.server)
}

func (o options) report() error {
	all, err := readResults(o.Results)
	if err != nil {
		return err
	}
	if o.Plot == "" {
		o.Plot = strings.TrimSuffix(o.Results, filepath.Ext(o.Results)) + ".svg"
	}
	fmt.Print(tables(all))
	if err := os.WriteFile(o.Plot, []byte(plot(all)), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nThe runs are in %s, and the plot is %s.\n", o.Results, o.Plot)
	return nil
}
