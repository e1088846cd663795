package integration_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/tooling/cli"
	"github.com/orrery/orrery/internal/tooling/load"
	"github.com/orrery/orrery/sim"
)

// program is the yard's command line, run inside the test.
type program struct {
	cli.Program
	t              *testing.T
	stdout, stderr *journal
	flags          cli.ServeFlags // as serve got them
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, stdout: newJournal(), stderr: newJournal()}
	p.Program = cli.Program{Game: newYard().game(), Data: t.TempDir(), Stdout: p.stdout, Stderr: p.stderr}
	p.NewServer = func(flags cli.ServeFlags, log *slog.Logger) (cli.Server, store.Store, error) {
		p.flags = flags
		server, err := newServer(t, p.Game, orrery.Options{Origins: flags.Origin, Log: log})
		return server, nil, err // Only --domain needs the store.
	}
	return p
}

func (p *program) wantExit(ctx context.Context, want int, args ...string) {
	p.t.Helper()
	if got := cli.Run(ctx, p.Program, args); got != want {
		p.t.Errorf("%q exited with %d, want %d:\n%s", args, got, want, p.stderr)
	}
}

// runUntil runs a command, interrupts it once it has printed a cue, and wants it to succeed.
func (p *program) runUntil(cue string, args ...string) {
	p.t.Helper()
	ctx, interrupt := context.WithCancel(p.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.wantExit(ctx, 0, args...)
	}()
	defer func() { interrupt(); <-done }()
	p.stderr.await(p.t, cue)
}

func (p *program) report() (report load.Report) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &report))
	return report
}

func startOnLoopback(t *testing.T) *stage {
	s := newStage(t, loopback(t), nil)
	s.start()
	return s
}

func TestHelpNamesTheCommandsAndEachFlagsVariable(t *testing.T) {
	for args, want := range map[string][]string{
		"--help":       {"Usage: yard", "serve", "load", "gen"},
		"serve --help": {"$ORRERY_ADDR", "127.0.0.1:7777", "$ORRERY_DATA", "$ORRERY_ORIGIN"},
		"load --help":  {"$ORRERY_DECODE"},
	} {
		p := newProgram(t)
		p.wantExit(ended(t), 0, strings.Fields(args)...)
		wantText(t, p.stdout.String(), want...)
	}
}

func TestWrongUsageExitsWithTwoAndSaysWhat(t *testing.T) {
	for args, want := range map[string]string{
		"dance": "dance", "--port 1": "--port", "serve --addr=": "--addr is empty",
		"load --players 0": "--players must be", "load --for 0s": "--for must be", "load --for soon": "soon",
	} {
		p := newProgram(t)
		p.NewServer = func(cli.ServeFlags, *slog.Logger) (cli.Server, store.Store, error) {
			return nil, nil, errors.New("it got as far as serving")
		}
		p.wantExit(ended(t), 2, strings.Fields(args)...)
		wantText(t, p.stderr.String(), want, "--help")
	}
}

func TestServeThatCannotStartExitsWithOneAndSaysWhy(t *testing.T) {
	taken := loopback(t).Addr().String()
	for args, want := range map[string]string{
		"--addr " + taken: taken + " is in use", "--addr 7777": "a host and a port",
		"--addr 127.0.0.1:0 --origin nowhere": "not an origin",
	} {
		p := newProgram(t)
		p.wantExit(t.Context(), 1, strings.Fields(args)...)
		wantText(t, p.stderr.String(), want)
	}
}

func TestWrongDeclarationStopsTheStartNamingTheField(t *testing.T) {
	p := newProgram(t)
	p.Game.Types = append(p.Game.Types, sim.Component[struct{ Items []int32 }]("bag"))
	p.wantExit(t.Context(), 1, "--addr", "127.0.0.1:0")
	wantText(t, p.stderr.String(), `"bag"`, "Items", "sim.List")
}

func TestServeIsTheDefaultAndTakesVariablesUnlessAFlagIsGiven(t *testing.T) {
	data := t.TempDir()
	t.Setenv("ORRERY_ADDR", "127.0.0.1:0")
	t.Setenv("ORRERY_DATA", data)
	t.Setenv("ORRERY_ORIGIN", "http://a.test,http://b.test")
	p := newProgram(t)
	p.runUntil("url=http://127.0.0.1:")
	wantEqual(t, "the folder", p.flags.Data, data)
	wantEqual(t, "the origins", fmt.Sprint(p.flags.Origin), "[http://a.test http://b.test]")
	wantEqual(t, "lines with the default port", p.stderr.count(":7777\n"), 0)

	p = newProgram(t)
	p.runUntil("serving", "--origin", "http://c.test")
	wantEqual(t, "the origins with a flag", fmt.Sprint(p.flags.Origin), "[http://c.test]")
}

func TestGenWritesTheSameTypesToOutputOrAFile(t *testing.T) {
	p, file := newProgram(t), filepath.Join(t.TempDir(), "game.gen.ts")
	p.wantExit(t.Context(), 0, "gen")
	wantText(t, p.stdout.String(), "guest", "tally")
	p.wantExit(t.Context(), 0, "gen", "--out", file)
	written, err := os.ReadFile(file)
	must(t, err)
	wantEqual(t, "the file", string(written), p.stdout.String())
	p.wantExit(t.Context(), 1, "gen", "--out", filepath.Join(file, "below"))
}

func TestLoadWithoutABotWatchesAndPrintsATable(t *testing.T) {
	s, p := startOnLoopback(t), newProgram(t)
	p.wantExit(t.Context(), 0, "load", "--url", s.url, "--players", "3", "--for", "50ms", "--param", "name=bot;key=north")
	wantText(t, strings.Join(strings.Fields(p.stdout.String()), " "), "players at the end 3 transports 3 on WebSocket, 0 on WebTransport worlds 1", "errors 0")
	wantEqual(t, "bots that joined", s.diary.count("join bot"), 3)
	s.diary.await(t, "start north")
}

func TestInterruptedLoadReportsOnTheTimeSoFar(t *testing.T) {
	s, p := startOnLoopback(t), newProgram(t)
	p.Bot = func(ctx context.Context, c *client.Client) error { return c.Command(ctx, Throw{}) }
	p.runUntil("20 of 20 bots playing", "load", "--url", s.url, "--players", "20", "--for", "1h", "--json")
	wantEqual(t, "players", p.report().Players, 20)
	s.diary.await(t, "thrown")
}

func TestLoadWithNoServerFailsAtOnceAndStillReports(t *testing.T) {
	closed, p := loopback(t), newProgram(t)
	must(t, closed.Close())
	p.wantExit(t.Context(), 1, "load", "--url", "http://"+closed.Addr().String(), "--players", "2", "--for", "1h", "--json")
	wantEqual(t, "the report", p.report(), load.Report{Errors: 2})
	wantText(t, p.stderr.String(), "2 of 2 bots failed", closed.Addr().String())
}
