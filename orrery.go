// Package orrery serves authoritative real-time multiplayer worlds.
//
// A game's rules are written with package sim. [Main] makes a program of them, and [NewServer] a handler for a
// program that has its own HTTP server.
package orrery

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/tooling/cli"
	"github.com/orrery/orrery/internal/tooling/command"
	"github.com/orrery/orrery/sim"
)

// Options is what surrounds a game's rules. The zero value is a server with no page, and one world.
type Options struct {
	// Web holds the game's page: index.html, and TypeScript that is bundled when the server starts.
	Web fs.FS
	// Route chooses the world of a player who is in none. That world is opened if it is not running. An empty
	// Kind means the game's first kind, and an empty Key means "0".
	//
	// An error made by [Refuse] keeps the player out, and is shown to them. Any other error is logged, and the
	// player is told to try again.
	//
	// Route runs outside any world, for many players at once. Its context ends after ten seconds, or when the
	// client has gone.
	Route func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	// Accounts says who may log in.
	Accounts Accounts
	// Answerers answer worlds' requests. See [Answer].
	Answerers []Answerer
	// Listeners hear events outside their worlds. See [Listen].
	Listeners []Listener
	// Bot is how each of the load command's clients plays. Without one, they only watch.
	Bot client.Bot
	// Started is given the server once it runs, for a program that uses [Main] and needs to reach it. Nothing is
	// served until it returns.
	Started func(s *Server)
	// Data is the folder in which everything is saved. The default is data/NAME, for the game's name.
	Data string
	// Postgres is the URL of a PostgreSQL database in which everything is saved, in place of Data.
	Postgres string
	// Cluster makes the server one node of several, which share Postgres.
	Cluster Cluster
	// NoJournal turns the journal off. Commands that are not Durable are then answered before they are stored, and
	// a crash takes each world back to its last save.
	NoJournal bool
	// Record is a folder in which each run of each world is recorded, for the replay command. By default none is.
	Record string
	// KeepRecordings is how long after its last write a recording is deleted. The default is a week.
	KeepRecordings time.Duration
	// Origins lists the other origins whose pages may connect, such as "https://example.com", or "*" for any.
	Origins []string
	// TrustedProxies lists the addresses and CIDR ranges of the proxies in front of the server. Only their
	// X-Forwarded-For is believed, so that limits apply to each client and not to the proxy.
	TrustedProxies []string
	// Limits bounds connections and logins.
	Limits Limits
	// Admin is about the console and the metrics.
	Admin Admin
	// Log is by default text on standard error.
	Log *slog.Logger
}

// Main runs the game's command line and exits. The commands are serve, which is the default, load, drain, gen,
// backup, export, import, replay, rotate-key and retire-keys. Each of a server's flags is also an environment
// variable: --addr is ORRERY_ADDR.
//
// An interrupt, SIGTERM or SIGHUP shuts the server down cleanly. Another interrupt or SIGTERM, a second or more
// later, ends it at once.
func Main(rules sim.Game, options Options) {
	program := cli.Program{
		Game:       rules,
		Data:       dataFolder(rules, options),
		Postgres:   options.Postgres,
		Web:        options.Web,
		AdminToken: options.Admin.Token,
		Bot:        options.Bot,
		Log:        options.Log,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
		NewServer: func(flags cli.ServeFlags, log *slog.Logger) (cli.Server, store.Store, error) {
			options.applyFlags(flags)
			options.Log = log
			server, err := newServer(rules, options, func(config *node.Config) {
				config.Alarm = true
				if options.Postgres == "" {
					config.CrashFile = filepath.Join(dataFolder(rules, options), "last-crash")
				}
			})
			if err != nil {
				return nil, nil, err
			}
			return server, server.store, nil
		},
	}
	os.Exit(cli.Run(command.UntilSignal(), program, os.Args[1:]))
}

// applyFlags lets the command line override the options, or add to those that are lists.
func (o *Options) applyFlags(flags cli.ServeFlags) {
	o.Data = flags.Data
	o.Postgres = flags.Postgres
	o.Origins = slices.Concat(o.Origins, flags.Origin)
	o.TrustedProxies = slices.Concat(o.TrustedProxies, flags.TrustedProxy)
	o.NoJournal = o.NoJournal || flags.NoJournal
	o.Record = cmp.Or(flags.Record, o.Record)
	o.KeepRecordings = cmp.Or(flags.KeepRecordings, o.KeepRecordings)
	o.Cluster.applyFlags(flags.ClusterFlags)
	o.Limits.applyFlags(flags.LimitFlags)
	o.Admin.applyFlags(flags.AdminFlags)
}
